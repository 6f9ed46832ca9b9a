# @package _global_
experiment:
  name: figure-5.2
  kind: heat_map
  title: Spearman correlations between the features of Bail
  grids: [dataset=bail fairness=none]
