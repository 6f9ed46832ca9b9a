# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairgb

search:
  name: fairgb

hydra:
  sweeper:
    params:
      fairness.eta: interval(0.0, 1.0)
      fairness.lr: tag(log, interval(0.003, 0.03))
      fairness.weight_decay: tag(log, interval(0.000001, 0.001))
