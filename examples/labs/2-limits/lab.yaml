version: 1
trace: exact.csv
cluster: 1x8
policy: easy
