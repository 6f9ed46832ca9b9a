# @package _global_
defaults:
  - /augmenter: none
  - /backbone: gcn
  - _self_

fairness:
  _target_: fairsweep.fairness.fairrf.FairRF
  name: fairrf
  lr: 0.001
  weight_decay: 0.00001
  eta: 0.3
  tau: 0.09
  beta: 0.3
