# @package _global_
defaults: [shared/optuna, _self_]

search:
  name: methods
  minutes: 5
  choices: # methods get their turns in this order, the quick ones first
    fairness: [penalty, none, fairrf, fairsin, fairgb, fairvgnn, nifty, fairgnn, fairac] # edits scores no new node
    backbone: [sign, gcn, gcn2, sage] # and each method's own
    postprocess: [none] # thresholds decide by group
  first: # grids of quick, strong candidates, as far as the choices allow them
    - fairness=penalty backbone.hops=1,0
    - fairness=none backbone=sign fairness.lr=0.01 fairness.weight_decay=0.003 trainer.epochs=300 postprocess=none,thresholds
    - fairness=penalty backbone.hops=1,0 backbone.depth=0 fairness.weight=0.3,0.7
    - fairness=penalty backbone.hops=0 fairness.ridge=2.0 fairness.weight=0.25,1.0

trainer:
  selection: val_loss # an epoch picked for its validation gaps would win the search by luck

hydra:
  sweeper:
    n_trials: 60
    params: # beside these, each method has the space of the search that bears its name
      backbone.hops: 0,1,2
      backbone.depth: 0,1,2
      backbone.width: 16,32,64
