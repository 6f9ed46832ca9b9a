# submitit_slurm, sized for one seed per Slurm job. Add partition and account on the command line.
defaults: [submitit_slurm, _self_]
cpus_per_task: ${trainer.threads}
mem_gb: 4
timeout_min: 60
array_parallelism: 24 # seeds in the queue at once
