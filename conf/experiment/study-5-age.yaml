# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-5-age
  kind: study_table
  title: Age as the sensitive attribute on Pokec-z
  note: The study does not state its age threshold, so the comparison is only indicative.
  grids:
    - dataset=pokec_z_age ${..words.hide} ${..words.gcn}
    - dataset=pokec_z_age ${..words.hide} ${..words.fairgnn}
      fairness.sensitive_budget=200 fairness.alpha=100
    - dataset=pokec_z_age ${..words.hide} ${..words.fairac}
      fairness.sensitive_budget=200
  metrics: [accuracy, auc, delta_sp, delta_eo, sp_eo]
  published: # the dataset, the method, any settings, then the metrics
    - [pokec_z_age, GCN, 64.94 ± 1.11, 71.33 ± 1.94, null, null, 45.26 ± 6.96]
    - [pokec_z_age, FairGNN, 65.79 ± 0.20, 72.53 ± 1.42, null, null, 77.07 ± 6.70]
    - [pokec_z_age, FairAC, 65.82 ± 0.69, 74.26 ± 0.42, null, null, 47.36 ± 4.38]
