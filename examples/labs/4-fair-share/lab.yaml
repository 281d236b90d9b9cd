version: 1
trace: jobs.csv
cluster: slurm.conf
