# wide needs both nodes and must wait for first. long and short run equally long,
# but only short's time limit ends before wide's reservation, so only short is backfilled.
version: 1
trace: four-jobs.csv
cluster: 2x8
policy: easy
