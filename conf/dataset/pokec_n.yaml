defaults: [pokec_z, _self_]
name: pokec_n
table: pokec/region_job_2.csv
edges: pokec/region_job_2_relationship.txt
