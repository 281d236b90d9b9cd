package balancer

import "dryrack.example/dryrack/sim/device"

// fixed is a balancer that splits the input equally over some GPUs, once.
type fixed struct {
	crew
	model  *model
	choose func(*device.Run) []int
}

// Even returns the baseline that gives each GPU an equal share. Of the options it heeds Split, Reorder, Free, Cache and Streams.
func Even(o Options) device.Balancer {
	return &fixed{crew: crew{Options: o}, choose: func(r *device.Run) []int { return everyGPU(r.GPUs()) }}
}

// GPUState returns the earlier method that the patent faults: the whole task goes to the least busy GPU, whatever its
// memory and links. Among equally busy ones it takes the fastest. It heeds the same options as Even.
func GPUState(o Options) device.Balancer {
	return &fixed{crew: crew{Options: o}, choose: func(r *device.Run) []int {
		best, gpus := 0, r.GPUs()
		for g := range gpus {
			if more := r.Others(g) - r.Others(best); more < 0 || more == 0 && gpus[g].Speed > gpus[best].Speed {
				best = g
			}
		}
		return []int{best}
	}}
}

func (b *fixed) Plan(r *device.Run) {
	if b.meet(r); r.Iteration() == 0 {
		over, shares := b.choose(r), make([]float64, len(b.gpus))
		for _, g := range over {
			if shares[g] = float64(b.task.Input) / float64(len(over)); r.Available(g) < b.least(g, shares[g]) {
				return
			}
		}
		b.model = newModel(r, &b.crew)
		b.cut(r, over, shares)
		b.deal(over, shares)
	} else {
		r.Settle()
	}
	b.prepare(r, b.model, 1)
}

func everyGPU(gpus []device.GPU) []int {
	all := make([]int, len(gpus))
	for g := range all {
		all[g] = g
	}
	return all
}
