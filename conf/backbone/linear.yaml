_target_: fairsweep.backbones.graphless.Linear
name: linear
