version: 1
trace: trace.csv
cluster: cluster.yaml
policy: easy
placement: topology
seed: 7
model_file: models.yaml
effects: [network, storage, launch]
balancer: locality
outages: [{nodes: v1, from: 600, for: 10m}]
