defaults: [custom, _self_]
name: loans
nodes: people.csv
edges: links.csv
id: person
label: repaid
sensitive: sex
