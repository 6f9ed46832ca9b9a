_target_: fairsweep.backbones.sign.Sign
name: sign
hops: 1 # 0 ignores the graph
depth: 1 # hidden layers; 0 is a logistic regression
width: 32
dropout: 0.0
