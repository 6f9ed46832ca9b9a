# @package _global_
fairness:
  lr: 0.001
  editing_epochs: 100
  fidelity_weight: 0.03
  gap_weight: 1.0
  threshold: 0.015
  dropped_features: 4
trainer:
  epochs: 1000
