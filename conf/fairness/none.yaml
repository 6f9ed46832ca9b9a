# @package _global_
defaults:
  - /augmenter: none
  - /backbone: gcn
  - _self_

fairness:
  _target_: fairsweep.fairness.plain.Plain
  name: none
  lr: 0.001
  weight_decay: 0.00001
