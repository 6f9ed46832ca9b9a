_target_: fairsweep.backbones.gcn.JumpingKnowledge
name: jk
width: 16
