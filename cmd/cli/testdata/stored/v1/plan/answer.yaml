version: 1
trace: workload.csv
cluster: 3x8
policy: easy
placement: consolidate
time_limits: rounded
record: full
seed: 1
