# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-8-missing-bail
  kind: study_figure
  title: The share of missing attributes on Recidivism (Bail)
  note: Bail's column TIME gives its label away.
  grids:
    - dataset=bail_study ${..words.rates} ${..words.fairgnn}
      fairness.sensitive_budget=50 fairness.alpha=10
    - dataset=bail_study ${..words.rates} ${..words.fairac}
      fairness.sensitive_budget=50 fairness.beta=0,1
  settings: [dataset.missing_rate]
  metrics: [accuracy, auc, sp_eo]
