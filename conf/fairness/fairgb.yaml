# @package _global_
defaults:
  - /augmenter: none
  - /backbone: sage
  - _self_

fairness:
  _target_: fairsweep.fairness.fairgb.FairGB
  name: fairgb
  lr: 0.01
  weight_decay: 0.0001
  eta: 0.5 # the share of epochs that mix across labels; the others mix across groups
  mix_neighbours: true # a virtual node takes its partner's neighbours with chance 1 - λ
  warmup_epochs: 5 # of plain cross-entropy

trainer:
  epochs: 500
  selection: tradeoff
