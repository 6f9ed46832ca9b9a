# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: none

search:
  name: none

hydra:
  sweeper:
    params:
      fairness.lr: tag(log, interval(0.001, 0.03))
      fairness.weight_decay: tag(log, interval(0.00001, 0.1))
