# @package _global_
defaults:
  - /augmenter: biased
  - /backbone: gcn
  - _self_

fairness:
  _target_: fairsweep.fairness.nifty.Nifty
  name: nifty
  lr: 0.001
  weight_decay: 0.00001
  similarity_weight: 0.6
