defaults: [random, _self_]
name: biased_edges
delta: 0.49 # at least 0.5 + delta of the dropped edges lie within a group; 0 turns this off
