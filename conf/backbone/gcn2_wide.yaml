# The network of FairGNN and FairAC.
defaults: [gcn2, _self_]
name: gcn2_wide
width: 128
