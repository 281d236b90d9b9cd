version: 1
# Keys up here are defaults for every task.
iterations: 30
flops_per_byte: 400
kernels: 3
intermediate: 0.5
state: 4MiB
tasks:
  - {name: kmeans, input: 20GiB, skew: 1, received_by: g1}
  - {name: fit, input: 4GiB, received_by: g2, arrival: 1s, count: 3, every: 2s}
  - {name: rank, input: 8GiB, received_by: login, arrival: 4s}
