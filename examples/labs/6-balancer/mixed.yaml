version: 1
nodes:
  - {names: n01, cpus: 24, memory: 256GiB, gpus: {p100-pcie: 2, k80: 2}}
