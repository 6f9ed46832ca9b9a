# Pokec-n as the thesis prepares its other graphs.
defaults: [pokec_n, _self_]
name: pokec_n_thesis
scale: true
use_sensitive: true
split_rule: per_class
label_budget: 10000
