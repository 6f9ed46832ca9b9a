# @package _global_
fairness:
  lr: 0.01
  weight_decay: 0.0
  eta: 0.7
trainer:
  epochs: 1500
  utility: [auc, f1, accuracy]
  gap_weight: 4.0
