# @package _global_
fairness:
  lr: 0.001
  editing_epochs: 500
  fidelity_weight: 0.3
  gap_weight: 0.8
  threshold: 0.29
  dropped_features: 4
trainer:
  epochs: 1000
