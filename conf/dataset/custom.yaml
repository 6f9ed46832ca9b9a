# Your own tables: CSV, TSV, Parquet, xlsx, Stata or GraphML. See docs/own-data.md.
_target_: fairsweep.data.own.source.Custom
name: custom
nodes: ??? # one row per node
edges: null # two columns of ids; without a file, edges are built by similarity
id: ??? # the id column; null numbers the rows from zero
label: ??? # yes or no; for several classes, add task=classes
positive: null # the positive value or values; not needed for yes/no, true/false or 1/0
negative: null # needed only if more than one value is negative
unlabelled: [] # values of the label that mean no label, such as -1
sensitive: ??? # one column, or several to cross; null for none, as search.gap=individual allows
cuts: null # groups from a number: [25], or {age:[25,60]}
ungrouped: null # sensitive values that mean no group; with [], even NA is a group
slices: [] # further columns by which results are shown, alone and crossed with the group

use_sensitive: false # make the group a feature
features: [] # the columns to use; by default, all that have no other role
unused: [] # columns to leave out
categorical: [] # columns whose numbers are codes
legitimate: [] # columns that look like the label or the split, but are known for new people
scale: true # standardise numbers
missing_rate: 0.0 # the share of nodes whose attributes are hidden
missing_seed: null # which nodes those are; by default each run's seed decides

split_column: null # holds train, val and test; otherwise stratified by label and group
train_share: 0.5
val_share: 0.25
split_seed: 20
protocol: inductive # test people are absent from training; transductive hides only their labels

edge_columns: null # the two ends, if the edge file has more columns
edge_weight: null # the edge file's column of weights, in any unit; 0 is no link
edge_repeats: null # sum, mean or max: how the weights of one pair's rows combine
edge_unused: [] # columns of the edge file that have no say in whether a row is a link
edge_only_nodes: false # let ids that only the edge file holds be nodes without attributes
neighbours: null # link each node to its 10 nearest; with `similarity`, to at most 200
similarity: null # link to all that are this many times as similar as the nearest, as in 0.8
distance: euclidean # or manhattan, cosine
link_by_sensitive: false # let the group count in the distance

similar_pairs: null # a file of people who should be treated alike; by default the features tell
similar_columns: null # its two people and perhaps a weight, if that is not weight or similarity

header: true # false if the node table has none; its columns then count from 1
missing: null # words that mean an empty cell, in place of NA, N/A, #N/A, NaN, null, ? and -
decimal: null # point or comma, where the file leaves it open
text_encoding: utf-8
