version: 1
cluster: lab/slurm.conf
trace: lab/sacct.txt
