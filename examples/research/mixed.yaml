# Made-up jobs in the manner of Gavel's "continuous-single" trace at 5.6 jobs an hour, with a third of its GPUs and its rate.
version: 1
trace: mixed.csv
cluster:
  nodes:
    - {names: "v[1-3]", cpus: 32, memory: 256GiB, gpus: {v100-sxm2: 4}}
    - {names: "p[1-3]", cpus: 32, memory: 256GiB, gpus: {p100-pcie: 4}}
    - {names: "k[1-3]", cpus: 32, memory: 256GiB, gpus: {k80: 4}}
policy: gavel
