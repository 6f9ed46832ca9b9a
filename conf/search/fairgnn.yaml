# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairgnn

search:
  name: fairgnn

hydra:
  sweeper:
    params:
      fairness.alpha: tag(log, interval(0.1, 100.0))
      fairness.beta: tag(log, interval(0.001, 10.0))
      fairness.lr: tag(log, interval(0.0003, 0.01))
