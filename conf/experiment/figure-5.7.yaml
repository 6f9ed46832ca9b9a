# @package _global_
defaults: [table-5.13, _self_]
experiment:
  name: figure-5.7
  kind: scatter
  title: NIFTY and biased edge dropout on Bail
  metrics: [delta_eo]
