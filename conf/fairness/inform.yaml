# @package _global_
defaults:
  - /augmenter: none
  - /backbone: sign
  - _self_

fairness:
  _target_: fairsweep.fairness.individual.inform.InFoRM
  name: inform
  lr: 0.01
  weight_decay: 0.001
  weight: 0.5 # of half the mean squared difference between similar people's scores
  sample: 8000 # the most people among whom similar ones are found by their features
trainer:
  epochs: 300
