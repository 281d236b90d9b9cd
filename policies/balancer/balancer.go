// Package balancer holds the built-in balancers, which use only the public API of sim/device.
//
// Locality simulates the method of patent CN112612613B (Hunan University). The project grants no licence to it.
// Our copy has the abstract and steps 1 to 6; steps 7 to 14 are our reconstruction from the abstract.
// The baselines choose GPUs more simply, and then feed them with the same pipeline and cache.
package balancer

import (
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// Options switches mechanisms on and off.
type Options struct {
	// Spread uses several GPUs. Without it the best one runs the task.
	Spread bool
	// Split cuts a GPU's share into fine sub-tasks, so that copies overlap kernels. Without it they are as large as fit.
	Split bool
	// Affinity sends a piece to the GPU that has it. Without it a node's shares change hands in each iteration.
	Affinity bool
	// Learn moves work by the times of finished sub-tasks. Without it shares follow the GPUs' ratings.
	Learn bool
	// Reorder issues breadth-first when streams outnumber work queues.
	Reorder bool
	// Free frees dead intermediate data, and keeps carried data where there is room. Without it both are copied to the host.
	Free bool
	// Cache keeps most of an input that does not fit, and streams the rest. Without it the least recently used piece goes.
	Cache bool
	// Streams is the number on each GPU. With 0 it is 8, or 4 for each kernel that fits on the GPU at once.
	Streams int
}

// Defaults returns every mechanism switched on.
func Defaults() Options { return Options{true, true, true, true, true, true, true, 0} }

// crew is what every balancer here has: the task, and a feeder for each GPU.
type crew struct {
	Options
	task    device.Task
	gpus    []device.GPU
	feeders []feeder
	// piece is the size of the largest.
	piece  models.Bytes
	pieces int
	// cost is what each piece is thought to cost, in bytes of mean cost. It is nil for a balancer that does not learn.
	cost []float64
	// begun says that this iteration's first sub-tasks were issued.
	begun bool
	batch []device.SubTask
}

func (c *crew) meet(r *device.Run) {
	if c.gpus != nil {
		return
	}
	c.task, c.gpus = r.Task(), r.GPUs()
	c.feeders = make([]feeder, len(c.gpus))
	for g := range c.feeders {
		c.feeders[g].start(c, g)
	}
}

// cut makes pieces fine enough to balance over some GPUs, and to fill their memory with little left over.
func (c *crew) cut(r *device.Run, over []int, shares []float64) {
	memory, smallest := 0.0, c.gpus[over[0]].Type.Memory
	tight := false
	for _, g := range over {
		room := float64(r.Available(g) - c.task.State)
		memory, smallest, tight = memory+room, min(smallest, r.Available(g)), tight || shares[g] > 0.8*room
	}
	input, gpus := float64(c.task.Input), float64(len(over))
	pieces := min(256*gpus, 1<<18)
	if len(over) > 1 {
		pieces = max(pieces, 2048)
	}
	pieces = max(pieces, min(64*gpus*float64(c.feeders[over[0]].lanes), 1<<18))
	if tight && input < 2*memory {
		pieces = max(pieces, min(input/float64(8*models.MiB), 1<<16))
	}
	pieces = max(pieces, 64*input*(1+c.made())/float64(smallest-c.task.State))
	c.pieces = int(min(pieces, float64(c.task.MostPieces())))
	r.Cut(c.pieces)
	c.piece = r.Size(0)
}

// movable reports whether pieces may change GPUs after the first iteration. Carried data ties them down.
func (c *crew) movable() bool { return c.Learn && c.Spread && c.Affinity && c.task.Carried == 0 }

// made returns the bytes that a sub-task makes for each byte of input.
func (c *crew) made() float64 { return c.task.Intermediate + c.task.Carried }

// least returns the memory without which a GPU is not worth starting on, while other jobs have the rest.
func (c *crew) least(g int, share float64) models.Bytes {
	whole, smallest := c.gpus[g].Type.Memory-c.task.State, (c.task.Input-1)/models.Bytes(c.task.MostPieces())+1
	return c.task.State + max(c.task.Footprint(smallest), models.Bytes(min(c.feeders[g].wants(share), float64(whole)/4)))
}

// deal gives each GPU a run of pieces, in proportion to its share.
func (c *crew) deal(over []int, shares []float64) {
	total, sum, next := 0.0, 0.0, 0
	for _, g := range over {
		total += shares[g]
	}
	for _, g := range over {
		sum += shares[g]
		f := &c.feeders[g]
		for end := int(sum/total*float64(c.pieces) + 0.5); next < end; next++ {
			f.own = append(f.own, next)
		}
	}
}

// prepare reserves what each GPU needs for its pieces, times a margin, and lines them up.
func (c *crew) prepare(r *device.Run, m *model, margin float64) {
	for g := range c.feeders {
		c.feeders[g].reserve(r, margin)
	}
	loads := make([]load, len(c.feeders))
	for g := range c.feeders {
		loads[g] = c.feeders[g].lineUp(r)
	}
	m.deliver(loads)
	for g, l := range loads {
		c.feeders[g].size(l)
	}
	c.begun = false
}

func (c *crew) Dispatch(r *device.Run) {
	for _, e := range r.Ended() {
		c.feeders[e.GPU].landed(e)
	}
	for _, e := range r.Ended() {
		c.feeders[e.GPU].feed(r)
	}
	// The first sub-tasks are issued in rounds, so that no GPU's input waits behind all of another's.
	for again := !c.begun; again; {
		again = false
		for g := range c.feeders {
			again = c.feeders[g].next(r) || again
		}
	}
	c.begun = true
}
