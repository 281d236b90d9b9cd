version: 1
iterations: 20
input: 48GiB          # starts in the receiving node's host memory; every iteration reads all of it
flops_per_byte: 200   # FP32 work for each input byte, in each iteration
kernels: 3            # a sub-task's work is this many kernels, in order
intermediate: 0.5     # bytes a sub-task makes for each input byte, dead once it ends
state: 4MiB           # sent to each GPU before an iteration and gathered after it
skew: 0.3             # spread of cost over the input, hidden from the balancer
received_by: n01
