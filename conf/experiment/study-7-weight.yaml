# @package _global_
defaults: [shared/study, _self_]
experiment:
  name: study-7-weight
  kind: study_figure
  title: The weight of FairAC's adversary on Pokec-z
  note: The published values are means from the study's logs.
  grids:
    - dataset=pokec_z ${..words.hide} ${..words.fairac}
      fairness.sensitive_budget=200 ${..words.weights}
  settings: [fairness.beta]
  metrics: [accuracy, auc, sp_eo]
  published: # the dataset, the method, any settings, then the metrics
    - [pokec_z, FairAC, 0, 65.90, 71.22, 0.15]
    - [pokec_z, FairAC, 0.2, 65.72, 72.01, 0.05]
    - [pokec_z, FairAC, 0.4, 66.04, 72.12, 0.06]
    - [pokec_z, FairAC, 0.7, 65.34, 71.99, 0.06]
    - [pokec_z, FairAC, 0.8, 65.43, 70.90, 0.61]
    - [pokec_z, FairAC, 1, 65.42, 70.43, 0.12]
