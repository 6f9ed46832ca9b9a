# @package _global_
defaults:
  - /augmenter: none
  - /backbone: sign
  - _self_

fairness:
  _target_: fairsweep.fairness.individual.redress.REDRESS
  name: redress
  lr: 0.01
  weight_decay: 0.001
  weight: 0.035 # of the ranking loss, as a mean over the anchors
  sample: 8000 # the most people among whom similar ones are found by their features
  sharpness: 1.0 # the paper's α, by which distances between scores are multiplied
  anchors: 512 # people whose lists count at a time
  refresh: 5 # epochs until other anchors are drawn, and their lists made
trainer:
  epochs: 300
