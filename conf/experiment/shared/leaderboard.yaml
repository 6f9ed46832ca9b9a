# @package _global_
# Every method at its defaults for the dataset, on the same split and seeds.
seeds: [0, 1, 2, 3, 4]
experiment:
  name: leaderboard-${.words.dataset}
  kind: leaderboard
  title: Every method on ${.words.dataset}
  grids:
    - dataset=${..words.dataset} fairness=none
    - dataset=${..words.dataset} fairness=none backbone=sign backbone.hops=0
    - dataset=${..words.dataset} fairness=none backbone=sign
    - dataset=${..words.dataset} fairness=none backbone=sign postprocess=thresholds
    - dataset=${..words.dataset} fairness=nifty augmenter=random
    - dataset=${..words.dataset} fairness=nifty augmenter=biased
    - dataset=${..words.dataset} fairness=mccnifty
    - dataset=${..words.dataset} fairness=fairrf
    - dataset=${..words.dataset} fairness=fairgnn
    - dataset=${..words.dataset} fairness=fairac
    - dataset=${..words.dataset} fairness=fairvgnn
    - dataset=${..words.dataset} fairness=fairsin
    - dataset=${..words.dataset} fairness=fairgb
    - dataset=${..words.dataset} fairness=edits
    - dataset=${..words.dataset} fairness=penalty
  arms: [GCN, MLP, SIGN, SIGN + thresholds, NIFTY, Biased NIFTY, MCCNifty, FairRF, FairGNN, FairAC, FairVGNN,
    FairSIN, FairGB, EDITS, Penalty] # in grid order
  baselines: [GCN, MLP]
  metrics: [auc, balanced_accuracy, delta_sp, delta_eo]
