version: 1
cluster: 8x8
generate: {days: 7}
vary:
  generate.load: 0.6..0.8 step 0.1
  policy: [fcfs, easy]
seeds: 5
