# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairac

search:
  name: fairac

hydra:
  sweeper:
    params:
      fairness.beta: tag(log, interval(0.01, 10.0))
      fairness.completion_weight: tag(log, interval(0.1, 10.0))
      fairness.hidden_share: interval(0.1, 0.6)
      fairness.lr: tag(log, interval(0.0003, 0.01))
