# @package _global_
defaults: [table-5.11, _self_]
experiment:
  name: figure-5.8
  kind: scatter
  title: NIFTY and biased edge dropout on German
  metrics: [delta_sp]
