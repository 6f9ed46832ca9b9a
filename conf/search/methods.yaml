# @package _global_
defaults: [shared/optuna, _self_]

search:
  name: methods
  minutes: 5
  choices: # methods get their turns in this order, the quick ones first
    fairness: [penalty, boosted, none, fairrf, fairsin, fairgb, fairvgnn, nifty, fairgnn, fairac, mccnifty] # edits scores no new node
    backbone: [sign, gcn, gcn2, sage] # and each method's own
    postprocess: [none] # thresholds decide by group
  first: # grids of quick, strong candidates, as far as the choices allow them
    - fairness=penalty backbone.hops=1,0
    - fairness=boosted fairness.hops=0,1 fairness.weight=1.0,0.3
    - fairness=none backbone=sign fairness.lr=0.01 fairness.weight_decay=0.003 trainer.epochs=300 postprocess=thresholds
    - fairness=penalty backbone.hops=0 fairness.ridge=2.0 fairness.weight=0.25,1.0
    - fairness=penalty backbone.hops=1,0 backbone.depth=0
    - fairness=boosted fairness.hops=0 fairness.weight=0.1,3.0
  plain:
    - fairness=boosted fairness.hops=0,1 fairness.weight=0.0
    - fairness=none backbone=sign fairness.lr=0.01 fairness.weight_decay=0.003 trainer.epochs=300
  without_edges:
    fairness: [penalty, boosted, none, fairrf, fairgnn]
    backbone: [sign]
  individual: # in place of the above, under search.gap=individual
    choices:
      fairness: [inform, redress, guide]
      backbone: [sign, gcn, gcn2, sage]
      postprocess: [none]
    first:
      - fairness=inform backbone.hops=1,0 fairness.weight=0.5,0.15,2.0
    plain:
      - fairness=boosted fairness.hops=0,1 fairness.weight=0.0 fairness.gap=sp_eo
      - fairness=inform backbone=sign fairness.weight=0.0
    without_edges:
      backbone: [sign]
      backbone.hops: [0]
      fairness.hops: [0]

trainer:
  selection: val_loss # an epoch picked for its validation gaps would win the search by luck
  patience: 100

hydra:
  sweeper:
    n_trials: 60
    params: # beside these, each method has the space of the search that bears its name
      backbone.hops: 0,1,2
      backbone.depth: 0,1,2
      backbone.width: 16,32,64
