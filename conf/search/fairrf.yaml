# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairrf

search:
  name: fairrf

hydra:
  sweeper:
    params:
      fairness.eta: tag(log, interval(0.03, 30.0))
      fairness.tau: interval(0.02, 0.3)
      fairness.beta: tag(log, interval(0.01, 10.0))
      fairness.lr: tag(log, interval(0.001, 0.03))
