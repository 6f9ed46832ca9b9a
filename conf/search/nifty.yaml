# @package _global_
defaults: [thesis, _self_]

search:
  name: nifty
