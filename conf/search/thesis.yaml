# @package _global_
defaults:
  - override /hydra/sweeper: optuna

search:
  name: thesis
  gap: sp_eo # or delta_sp, delta_eo
  max_gap: null # the largest validation gap that a recommendation may have
  minutes: null # start no trial after this long

hydra:
  sweeper:
    direction: [maximize, minimize]
    storage: ${oc.env:FAIRSWEEP_OPTUNA_STORAGE,null} # by default optuna.db in output_dir
    n_trials: 40
    n_jobs: -1 # trials at once; -1 keeps every worker busy
    max_failure_rate: 1.0
    sampler:
      seed: 0
    params:
      augmenter.edge_drop_rate: tag(log, interval(0.001, 0.5))
      augmenter.attribute_rate: tag(log, interval(0.01, 0.5))
      augmenter.delta: interval(${graph.delta_floor}, 0.5) # from where it starts to act on the graph
      augmenter.beta: tag(log, interval(0.01, 10.0))
      augmenter.tau: interval(0.02, 0.3)
