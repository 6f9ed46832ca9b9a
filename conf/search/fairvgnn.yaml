# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: fairvgnn

search:
  name: fairvgnn

hydra:
  sweeper:
    params:
      fairness.clamp: tag(log, interval(0.03, 3.0))
      fairness.keep_weight: interval(0.0, 1.0)
      fairness.adversarial_lr: tag(log, interval(0.001, 0.03))
      fairness.lr: tag(log, interval(0.001, 0.03))
      fairness.mask_steps: choice(5, 10)
