# GUIDE's sample of the Adult census. Its edges were built from the table, race included.
defaults: [shared/benchmark, _self_]
name: income
table: income/income.csv
edges: income/income_edges.txt
label: income
sensitive: race
unused: [fnlwgt] # a sampling weight
categorical: [workclass, education, marital-status, occupation, relationship, native-country]
use_sensitive: false
label_budget: 6000 # only without train_share
train_share: 0.5
val_share: 0.25
