# Made-up jobs in the manner of Pollux's: 160 in eight hours, each with a size and a batch that suit it.
version: 1
trace: elastic.csv
cluster: 16x4
policy: pollux
restart_cost: 30s
