defaults: [shared/benchmark, shared/study, _self_]
name: nba
table: nba/nba.csv
edges: nba/nba_relationship.txt
id: user_id
label: SALARY
unlabelled: -1
sensitive: country
scale: true
label_budget: 100
split_rule: pooled_all
split_seed: 42
