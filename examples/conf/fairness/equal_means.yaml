# @package _global_
defaults:
  - /augmenter: none
  - /backbone: gcn
  - _self_

fairness:
  _target_: equal_means.EqualMeans
  name: equal_means
  lr: 0.01
  weight_decay: 0.00001
  strength: 1.0
