defaults: [credit_rebuilt, shared/study, _self_]
name: credit_rebuilt_study
unlinked: [Single] # so that the edges are those of credit_rebuilt
