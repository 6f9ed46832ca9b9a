# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-7-weight-bail
  kind: study_figure
  title: The weight of FairAC's adversary on Recidivism (Bail)
  note: Bail's column TIME gives its label away.
  grids:
    - dataset=bail_study ${..words.hide} ${..words.fairac}
      fairness.sensitive_budget=50 ${..words.weights}
  settings: [fairness.beta]
  metrics: [accuracy, auc, sp_eo]
