# @package _global_
experiment:
  name: table-5.12
  kind: results
  title: Biased edge dropout on Pokec-n
  note: As in the thesis, unlabelled nodes count as class 0.
  needs: The table needs region_job_2.csv and region_job_2_relationship.txt, from the same folder.
  grids:
    - dataset=pokec_n_thesis dataset.unlabelled=null augmenter=biased_edges
      augmenter.edge_drop_rate=0.1,0.2 augmenter.delta=0,0.47,0.49
  settings: [augmenter.edge_drop_rate, augmenter.delta]
  published: # the settings, then AUC, ΔSP, ΔEO and CF
    - [0.1, 0,    67.24 ± 0.43, 0.63 ± 0.06, 0.70 ± 0.28, 0.13 ± 0.03]
    - [0.1, 0.47, 66.42 ± 0.12, 0.53 ± 0.02, 0.34 ± 0.02, 0.10 ± 0.01]
    - [0.1, 0.49, 66.99 ± 0.05, 0.53 ± 0.02, 0.25 ± 0.07, 0.09 ± 0.01]
    - [0.2, 0,    66.52 ± 0.60, 0.62 ± 0.17, 0.56 ± 0.36, 0.13 ± 0.03]
    - [0.2, 0.47, 66.38 ± 0.01, 0.48 ± 0.02, 0.47 ± 0.12, 0.11 ± 0.01]
    - [0.2, 0.49, 66.36 ± 0.06, 0.54 ± 0.09, 0.60 ± 0.11, 0.10 ± 0.03]
