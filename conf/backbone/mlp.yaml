_target_: fairsweep.backbones.graphless.MLP
name: mlp
width: 16
dropout: 0.0
