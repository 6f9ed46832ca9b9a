# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: guide

search:
  name: guide
  gap: individual
  plain: [fairness=inform fairness.weight=0.0]

hydra:
  sweeper:
    params:
      fairness.weight: tag(log, interval(0.05, 10.0))
      fairness.balance: tag(log, interval(0.01, 1.0))
      fairness.lr: tag(log, interval(0.003, 0.03))
      fairness.weight_decay: tag(log, interval(0.0001, 0.01))
