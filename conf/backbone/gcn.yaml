_target_: fairsweep.backbones.gcn.GCN
name: gcn
width: 16
