version: 1
name: gpu-lab
nodes:
  - {names: "g[1-2]", cpus: 24, memory: 256GiB, gpus: {k80: 2, v100-pcie: 2}}
  - {names: login, cpus: 24, memory: 256GiB}
network: fdr
