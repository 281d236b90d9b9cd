# Made-up jobs in the manner of the Tiresias testbed: 480 of 1 to 32 GPUs and 2 minutes to 2 hours, one every 30 s, on 60 GPUs.
# Each user has a typical run time, which is what qssf learns.
version: 1
trace: testbed.csv
cluster: 15x4
policy: tiresias:preset=paper
