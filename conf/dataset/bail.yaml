defaults: [shared/benchmark, _self_]
name: bail
table: bail/bail.csv
edges: bail/bail_edges.txt
label: RECID
sensitive: WHITE
label_budget: 1000
