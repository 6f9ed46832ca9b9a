# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: penalty

search:
  name: penalty
  plain: [fairness=penalty fairness.weight=0.0]

hydra:
  sweeper:
    params:
      fairness.weight: tag(log, interval(0.25, 2.0)) # a weaker one wins by the luck of its gap
      fairness.group_ridge: tag(log, interval(1.0, 4.0))
      fairness.ridge: tag(log, interval(0.5, 50.0))
      fairness.sharpness: tag(log, interval(1.0, 6.0))
      fairness.lr: tag(log, interval(0.005, 0.05))
