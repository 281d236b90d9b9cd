# The cluster of Gavel's simulations: 36 GPUs of each of three types.
version: 1
nodes:
  - {names: "v[1-4]", cpus: 64, memory: 512GiB, gpus: {v100-sxm2: 8}}
  - {names: v5, cpus: 32, memory: 256GiB, gpus: {v100-sxm2: 4}}
  - {names: "p[1-4]", cpus: 64, memory: 512GiB, gpus: {p100-pcie: 8}}
  - {names: p5, cpus: 32, memory: 256GiB, gpus: {p100-pcie: 4}}
  - {names: "k[1-4]", cpus: 64, memory: 512GiB, gpus: {k80: 8}}
  - {names: k5, cpus: 32, memory: 256GiB, gpus: {k80: 4}}
