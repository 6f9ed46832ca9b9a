# @package _global_
# fairsweep's reading of MCCNifty's abstract, and not its authors' program.
defaults:
  - /augmenter: random
  - /backbone: gcn
  - _self_

fairness:
  _target_: fairsweep.fairness.mccnifty.MCCNifty
  name: mccnifty
  lr: 0.001
  weight_decay: 0.00001
  similarity_weight: 0.6
  neighbours: [5, 10, 20] # a graph for each, of so many nodes with the highest personalised PageRank
  annealing_epochs: 100 # over which the cost of wrong evidence rises from 0 to 1
