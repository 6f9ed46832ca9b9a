# @package dataset
# What the published graphs have in common.
_target_: fairsweep.data.benchmark.Benchmark
edges: null
id: null
unlabelled: null
group_values: [0, 1]
unused: []
similarity: null
standardised: []
scale: true # to [-1, 1], except the sensitive column
use_sensitive: true
train_share: null
val_share: 0.1 # only with train_share
split_seed: 20
verify: true # refuse files that differ from the published ones
