# @package _global_
experiment:
  name: figure-5.3
  kind: heat_map
  title: Spearman correlations between the features of Credit
  grids: [dataset=credit fairness=none]
