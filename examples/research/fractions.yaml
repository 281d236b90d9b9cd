# FGD's experiment with made-up requests: 1.3 times the cluster's GPUs come at once, and each is placed if it fits.
# The last job comes just before any ends, so that the utilisation while jobs were arriving is the share allocated.
version: 1
trace: fractions.csv
cluster:
  nodes:
    - {names: "n[01-24]", cpus: 96, memory: 384GiB, gpus: {v100-sxm2: 8}}
    - {names: "n[25-48]", cpus: 192, memory: 384GiB, gpus: {v100-sxm2: 8}}
policy: tiresias:thresholds=none
placement: fgd
