defaults: [pokec_z, _self_]
name: pokec_z_age
sensitive: AGE
sensitive_cut: 25 # the study does not state its threshold
