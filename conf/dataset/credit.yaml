defaults: [shared/benchmark, _self_]
name: credit
table: credit/credit.csv
edges: credit/credit_edges.txt
label: NoDefaultNextMonth
sensitive: Age
unused: [Single]
label_budget: 6000
