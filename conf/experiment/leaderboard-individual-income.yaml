# @package _global_
defaults: [shared/individual, _self_]
experiment:
  words: {dataset: income}
