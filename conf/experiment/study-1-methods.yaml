# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-1-methods
  kind: study_table
  title: GCN, FairGNN and FairAC on Pokec-z
  grids:
    - dataset=pokec_z ${..words.hide} ${..words.gcn}
    - dataset=pokec_z ${..words.hide} ${..words.fairgnn}
      fairness.sensitive_budget=200 fairness.alpha=100
    - dataset=pokec_z ${..words.hide} ${..words.fairac}
      fairness.sensitive_budget=200
  metrics: [accuracy, auc, delta_sp, delta_eo, sp_eo]
  published: # the dataset, the method, any settings, then the metrics
    - [pokec_z, GCN, 65.10 ± 0.24, 68.42 ± 0.12, 1.72, 1.37, 3.08 ± 1.68]
    - [pokec_z, FairGNN, 68.16 ± 0.59, 75.67 ± 0.52, 1.56, 3.17, 4.73 ± 1.47]
    - [pokec_z, FairAC, 65.33 ± 0.30, 71.20 ± 1.74, 0.55, 0.13, 0.68 ± 0.09]
