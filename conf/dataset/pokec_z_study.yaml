defaults: [pokec_z, shared/study, _self_]
name: pokec_z_study
label_budget: 500
