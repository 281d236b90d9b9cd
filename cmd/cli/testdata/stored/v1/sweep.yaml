version: 1
cluster: 2x8
generate: {jobs: 20}
vary: {policy: [fcfs, easy]}
