_target_: fairsweep.backbones.gat.GAT
name: gat
width: 16
