# @package _global_
experiment:
  name: table-5.4
  kind: results
  title: Plain GCN on Credit
  note: The author's script carried the weights over from run to run, hence its small spreads. Each
    run here starts afresh and trains for that much longer.
  grids:
    - dataset=credit fairness=none trainer.selection=last trainer.epochs=8000
      dataset.use_sensitive=true,false
  settings: [dataset.use_sensitive]
  published: # the settings, then AUC, ΔSP, ΔEO and CF
    - [true,  73.93 ± 0.00, 12.92 ± 0.01, 10.64 ± 0.01, 1.38 ± 0.00]
    - [false, 73.89 ± 0.00, 11.72 ± 0.00, 9.42 ± 0.00,  null]
