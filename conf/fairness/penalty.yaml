# @package _global_
defaults:
  - /augmenter: none
  - /backbone: sign
  - _self_

fairness:
  _target_: fairsweep.fairness.penalty.Penalty
  name: penalty
  lr: 0.02
  weight_decay: 0.0
  ridge: 6.0 # adds this, divided by the number of training nodes, to the weight decay
  weight: 0.7 # of the gaps, as shares, beside the cross-entropy
  gap: ${oc.select:search.gap,sp_eo} # or any other search.gap
  sharpness: 3.0 # of the sigmoid that gives decisions a gradient
  smoothing: 0.8 # how far a node counts by its estimated chance of being in a group; 0: by its group
  group_ridge: 2.2 # that estimator's weight decay, times the root of the number of its nodes
  group_sample: 4000 # the most nodes of one group over which the gaps are taken
  estimator_epochs: ${trainer.epochs} # without the penalty, to estimate unseen labels for ΔEO and ΔFPR
trainer:
  epochs: 300
