# @package _global_
defaults: [table-5.8, _self_]
experiment:
  name: figure-5.5
  kind: scatter
  title: NIFTY and biased attribute perturbation on German
  metrics: [delta_sp, delta_eo]
