version: 1
preset: cnic-p100
nodes: 144
gpu_types:
  p100-pcie:
    power_limit: 200W
    pinned_bandwidth: {value: 11.7GB/s, origin: measured, source: Microway's review}
layout: {decode: 5000/s}
network: {preset: edr, ports: 36, nodes_per_leaf: 24, oversubscription: 2}
storage: {data_controllers: 20, protection: 2 replicas}
launch: {container_image: 3GiB}
