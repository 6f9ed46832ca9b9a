# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: redress

search:
  name: redress
  gap: individual
  plain: [fairness=inform fairness.weight=0.0]

hydra:
  sweeper:
    params:
      fairness.weight: tag(log, interval(0.005, 0.2))
      fairness.sharpness: tag(log, interval(0.5, 2.0))
      fairness.lr: tag(log, interval(0.003, 0.03))
      fairness.weight_decay: tag(log, interval(0.0001, 0.01))
