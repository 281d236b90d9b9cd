version: 1
iterations: 20
input: 32GiB          # twice the memory of one P100
flops_per_byte: 400
skew: 0
