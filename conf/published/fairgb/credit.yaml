# @package _global_
fairness:
  lr: 0.01
  weight_decay: 0.0001
  eta: 0.5
trainer:
  epochs: 2000
  utility: [auc, f1, accuracy]
