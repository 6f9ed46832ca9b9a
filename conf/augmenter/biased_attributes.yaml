defaults: [random, _self_]
name: biased_attributes
tau: 0.09 # columns at least this correlated with the sensitive attribute are picked more often
beta: 0.3 # the larger, the more equal their weights
