defaults: [bail, shared/study, _self_]
name: bail_study
label_budget: 100
