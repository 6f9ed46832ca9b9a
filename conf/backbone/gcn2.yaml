_target_: fairsweep.backbones.gcn.TwoLayerGCN
name: gcn2
width: 16
dropout: 0.5
