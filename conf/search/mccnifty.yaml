# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: mccnifty

search:
  name: mccnifty

hydra:
  sweeper:
    params:
      fairness.similarity_weight: interval(0.1, 0.9)
      fairness.annealing_epochs: tag(log, int(interval(10, 1000)))
      fairness.lr: tag(log, interval(0.001, 0.03))
      augmenter.edge_drop_rate: tag(log, interval(0.001, 0.5))
      augmenter.attribute_rate: tag(log, interval(0.01, 0.5))
