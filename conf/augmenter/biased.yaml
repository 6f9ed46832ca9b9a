defaults: [biased_edges, biased_attributes, _self_]
name: biased
