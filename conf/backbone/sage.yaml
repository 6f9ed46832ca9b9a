_target_: fairsweep.backbones.sage.Sage
name: sage
width: 16
dropout: 0.5
