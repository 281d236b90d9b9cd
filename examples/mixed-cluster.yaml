version: 1
name: mixed
nodes:
  - {names: "p[01-12]", cpus: 24, memory: 256GiB, gpus: {p100-pcie: 8}}
  - {names: "a[1-4]", cpus: 64, memory: 1TiB, gpus: {a100-sxm: 8}, weight: 10}
  - {names: viz, cpus: 32, memory: 256GiB, gpus: {v100-pcie: 2, l40: 2}}
gpu_types:
  l40: {power_limit: 300W, idle_power: 35W}
partitions:
  - {name: all, nodes: "p[01-12],a[1-4],viz"}
  - {name: ampere, nodes: "a[1-4]"}
network: fdr
storage: parastor
