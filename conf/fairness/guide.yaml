# @package _global_
defaults:
  - /augmenter: none
  - /backbone: sign
  - _self_

fairness:
  _target_: fairsweep.fairness.individual.guide.GUIDE
  name: guide
  lr: 0.01
  weight_decay: 0.001
  weight: 0.6 # of half the mean squared difference between similar people's scores
  balance: 0.2 # the paper's β: of the ratios between the groups' individual biases
  sample: 8000 # the most people among whom similar ones are found by their features
  width: 16 # of the attention
  neighbours: 4 # stored people to whom each person attends
  stored: 4000 # the most people that the model keeps for that
  plain_epochs: ${trainer.epochs} # of the backbone, before it is frozen
trainer:
  epochs: 300
