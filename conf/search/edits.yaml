# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: edits

search:
  name: edits

hydra:
  sweeper:
    params:
      fairness.threshold: tag(log, interval(0.015, 0.9))
      fairness.fidelity_weight: tag(log, interval(0.01, 1.0))
      fairness.gap_weight: tag(log, interval(0.1, 1.0))
      fairness.lr: tag(log, interval(0.001, 0.03))
