# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-8-missing
  kind: study_figure
  title: The share of missing attributes on Pokec-z
  note: The study's values for this figure are not available.
  grids:
    - dataset=pokec_z ${..words.rates} ${..words.fairgnn}
      fairness.sensitive_budget=200 fairness.alpha=10 dataset.label_budget=1000
    - dataset=pokec_z ${..words.rates} ${..words.fairac}
      fairness.sensitive_budget=200 fairness.beta=0,1 dataset.label_budget=1000
  settings: [dataset.missing_rate]
  metrics: [accuracy, auc, sp_eo]
