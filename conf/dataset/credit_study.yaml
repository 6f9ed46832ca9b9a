defaults: [credit, shared/study, _self_]
name: credit_study
