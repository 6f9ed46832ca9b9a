defaults: [pokec_n, shared/study, _self_]
name: pokec_n_study
label_budget: 500
