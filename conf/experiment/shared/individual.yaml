# @package _global_
# The methods for individual fairness at their defaults, and what they do to the gaps between groups.
seeds: [0, 1, 2, 3, 4]
experiment:
  name: leaderboard-individual-${.words.dataset}
  kind: leaderboard
  title: Individual fairness on ${.words.dataset}
  grids:
    - dataset=${..words.dataset} fairness=inform fairness.weight=0
    - dataset=${..words.dataset} fairness=inform
    - dataset=${..words.dataset} fairness=redress
    - dataset=${..words.dataset} fairness=guide
    - dataset=${..words.dataset} fairness=penalty
  arms: [Plain, InFoRM, REDRESS, GUIDE, Penalty] # in grid order
  baselines: [Plain]
  metrics: [auc, individual_bias, ndcg, individual_bias_ratio, delta_sp, delta_eo]
