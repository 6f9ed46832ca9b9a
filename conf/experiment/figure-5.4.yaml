# @package _global_
experiment:
  name: figure-5.4
  kind: heat_map
  title: Spearman correlations between the features of German
  grids: [dataset=german fairness=none]
