version: 1
name: stored
nodes:
  - {names: "p[1-2]", cpus: 24, memory: 256GiB, gpus: {p100-pcie: 8}}
  - {names: v1, cpus: 32, memory: 384GiB, gpus: {v100-sxm2: 4}, features: [fast], weight: 2}
partitions:
  - {name: all, nodes: "p[1-2],v1"}
gpu_types:
  p100-pcie: {pinned_bandwidth: {value: 11.7GB/s, origin: measured, source: a test}}
network: {preset: fdr, nodes_per_leaf: 2, oversubscription: 2}
storage: {preset: parastor, protection: 2 replicas}
launch: {container_image: 2GiB}
