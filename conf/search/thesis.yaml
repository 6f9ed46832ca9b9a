# @package _global_
defaults: [shared/optuna, _self_]

search:
  name: thesis

hydra:
  sweeper:
    params:
      augmenter.edge_drop_rate: tag(log, interval(0.001, 0.5))
      augmenter.attribute_rate: tag(log, interval(0.01, 0.5))
      augmenter.delta: interval(${graph.delta_floor}, 0.5) # from where it starts to act on the graph
      augmenter.beta: tag(log, interval(0.01, 10.0))
      augmenter.tau: interval(0.02, 0.3)
