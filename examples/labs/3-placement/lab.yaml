version: 1
trace: arrivals.csv
cluster: 2x4
policy: fcfs
