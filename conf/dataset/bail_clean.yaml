# Bail without TIME, which gives the label away, in the features or in the edges.
defaults: [bail, _self_]
name: bail_clean
unused: [TIME]
edges: null
similarity: 0.6
