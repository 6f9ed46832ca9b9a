# @package _global_
defaults:
  - /augmenter: biased
  - /backbone: gcn
  - _self_

fairness:
  _target_: troubled.Troubled
  name: troubled
  lr: 0.05
  weight_decay: 0.0
  trouble: none
