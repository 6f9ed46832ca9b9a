# @package _global_
fairness:
  lr: 0.001
  editing_epochs: 500
  fidelity_weight: 0.05
  gap_weight: 0.1
  threshold: 0.02
  dropped_features: 4
trainer:
  epochs: 1000
