defaults: [pokec_z_study, _self_]
name: pokec_z_gender
sensitive: gender
