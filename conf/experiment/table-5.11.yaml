# @package _global_
experiment:
  name: table-5.11
  kind: results
  title: Biased edge dropout on German
  grids:
    - dataset=german augmenter=biased_edges augmenter.edge_drop_rate=0.01,0.1,0.2
      augmenter.delta=0,0.35,0.4
  settings: [augmenter.edge_drop_rate, augmenter.delta]
  published: # the settings, then AUC, ΔSP, ΔEO and CF
    - [0.01, 0,    71.05 ± 1.52, 2.19 ± 1.57, 3.12 ± 0.15, 0.30]
    - [0.01, 0.35, 71.05 ± 0.57, 2.15 ± 1.03, 3.04 ± 1.11, 0.20 ± 0.28]
    - [0.01, 0.4,  70.63 ± 0.38, 1.34 ± 0.70, 2.35 ± 1.06, 0.43 ± 0.31]
    - [0.1,  0,    69.78 ± 2.32, 3.38 ± 2.48, 2.85 ± 2.31, 0.53 ± 0.55]
    - [0.1,  0.35, 69.45 ± 1.01, 2.15 ± 1.49, 2.36 ± 1.67, 0.40 ± 0.28]
    - [0.1,  0.4,  67.17 ± 1.47, 0.85 ± 0.57, 0.81 ± 0.56, 0.50 ± 0.41]
    - [0.2,  0,    68.69 ± 0.91, 2.26 ± 1.52, 2.15 ± 1.52, 0.87 ± 0.38]
    - [0.2,  0.35, 68.11 ± 1.10, 1.58 ± 1.10, 1.16 ± 0.69, 0.47 ± 0.45]
    - [0.2,  0.4,  68.46 ± 1.35, 1.19 ± 0.92, 1.30 ± 0.96, 0.47 ± 0.25]
