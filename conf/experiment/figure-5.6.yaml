# @package _global_
defaults: [table-5.10, _self_]
experiment:
  name: figure-5.6
  kind: scatter
  title: NIFTY and biased attribute perturbation on Credit
  metrics: [delta_eo]
