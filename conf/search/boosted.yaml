# @package _global_
defaults:
  - shared/optuna
  - _self_
  - override /fairness: boosted

search:
  name: boosted
  plain: [fairness=boosted fairness.weight=0.0]

hydra:
  sweeper:
    params: # trials that differ only in the weight share their trees
      fairness.weight: choice(0.1, 0.3, 1.0, 3.0) # a weaker one wins by the luck of its gap
      fairness.hops: choice(0, 1, 2)
      fairness.leaves: choice(4, 8, 24)
