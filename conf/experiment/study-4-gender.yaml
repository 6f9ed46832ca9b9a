# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-4-gender
  kind: study_table
  title: Gender as the sensitive attribute on Pokec-z
  grids:
    - dataset=pokec_z_gender ${..words.hide} ${..words.gcn}
    - dataset=pokec_z_gender ${..words.hide} ${..words.fairgnn}
      fairness.sensitive_budget=200 fairness.alpha=100
    - dataset=pokec_z_gender ${..words.hide} ${..words.fairac}
      fairness.sensitive_budget=200
  metrics: [accuracy, auc, delta_sp, delta_eo, sp_eo]
  published: # the dataset, the method, any settings, then the metrics
    - [pokec_z_gender, GCN, 63.40 ± 0.20, 68.56 ± 0.40, null, null, 6.24 ± 1.13]
    - [pokec_z_gender, FairGNN, 64.25 ± 0.41, 72.25 ± 2.49, null, null, 4.90 ± 0.77]
    - [pokec_z_gender, FairAC, 66.44 ± 0.47, 73.39 ± 0.20, null, null, 0.96 ± 0.52]
