defaults: [shared/benchmark, shared/study, _self_]
name: pokec_z
table: pokec/region_job.csv
edges: pokec/region_job_relationship.txt
id: user_id
label: I_am_working_in_field
unlabelled: -1
sensitive: region
label_budget: 500
