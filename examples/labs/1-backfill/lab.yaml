version: 1
trace: jobs.csv
cluster: 1x8
policy: fcfs
