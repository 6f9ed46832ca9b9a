defaults: [pokec_z, _self_]
name: pokec_z_gender
sensitive: gender
