# @package _global_
defaults:
  - /augmenter: none
  - /backbone: shared/none
  - _self_

fairness:
  _target_: fairsweep.fairness.boosted.Boosted
  name: boosted
  weight: 1.0 # of the gaps, for which it estimates groups from proxies; 0: the plain model
  gap: ${oc.select:search.gap,sp_eo} # or any other gap that a search may aim at
  hops: 1 # how far the neighbourhood's means reach; 0: a node's own features only
  rounds: 400 # at most; five folds choose the number. Over 3 classes share them, at twice the lr
  lr: 0.1
  leaves: 8
  threads: ${trainer.threads}
