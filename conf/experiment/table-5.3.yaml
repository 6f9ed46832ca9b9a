# @package _global_
experiment:
  name: table-5.3
  kind: results
  title: Plain GCN on Bail
  note: The author's script carried the weights over from run to run, hence its small spreads. Each
    run here starts afresh and trains for that much longer.
  grids:
    - dataset=bail fairness=none trainer.selection=last trainer.epochs=8000
      dataset.use_sensitive=true,false
  settings: [dataset.use_sensitive]
  published: # the settings, then AUC, ΔSP, ΔEO and CF
    - [true,  93.92 ± 0.00, 7.27 ± 0.02, 4.70 ± 0.01, 3.90 ± 0.00]
    - [false, 93.91 ± 0.00, 5.73 ± 0.02, 4.01 ± 0.00, null]
