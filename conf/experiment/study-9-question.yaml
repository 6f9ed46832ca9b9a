# @package _global_
# Does FairAC improve on a GCN that fills in the mean? Both run at their defaults.
seeds: [40, 41, 42, 43, 44, 45]
splits: [42, 43, 44, 45, 46]
experiment:
  name: study-9-question
  kind: comparison
  title: FairAC against a mean-filled GCN on NBA, selected on validation
  grids:
    - dataset=nba dataset.missing_rate=0.3 fairness=none backbone=gcn2_wide
    - dataset=nba dataset.missing_rate=0.3 fairness=fairgnn fairness.sensitive_budget=50
    - dataset=nba dataset.missing_rate=0.3 fairness=fairac fairness.sensitive_budget=50
      fairness.beta=0,1
  arms: [GCN, FairGNN, FairAC (β = 0), FairAC] # in grid order
  pairs: # an arm and its baseline
    - [FairAC, GCN]
    - [FairAC, FairAC (β = 0)]
  metrics: [accuracy, auc, delta_sp, delta_eo]
