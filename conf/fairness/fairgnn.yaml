# @package _global_
defaults:
  - /augmenter: none
  - /backbone: gcn2_wide
  - _self_

fairness:
  _target_: fairsweep.fairness.fairgnn.FairGNN
  name: fairgnn
  lr: 0.001
  weight_decay: 0.00001
  alpha: 10.0 # the weight of the covariance penalty
  beta: 0.01 # the weight of the adversary; at the published 1, many seeds collapse on NBA
  sensitive_budget: null # how many nodes' groups training may know; null: all outside val and test
  estimator_epochs: ${trainer.epochs}
  estimator_width: 128
