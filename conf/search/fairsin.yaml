# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairsin

search:
  name: fairsin

hydra:
  sweeper:
    params:
      fairness.delta: tag(log, interval(0.1, 5.0))
      fairness.discriminator_steps: choice(0, 5)
      fairness.estimator_lr: tag(log, interval(0.003, 0.1))
      fairness.lr: tag(log, interval(0.003, 0.1))
