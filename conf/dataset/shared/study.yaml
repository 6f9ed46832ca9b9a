# @package dataset
# How the reproduction study of FairAC prepares a published graph.
unused: []
scale: false
use_sensitive: false
split_rule: pooled
