package balancer

import (
	"slices"

	"dryrack.example/dryrack/sim/device"
)

// locality is the patent's balancer. Steps 4 to 6, which decide the GPUs within reach, are the simulator's, since the
// baselines and the bound share them. The numbers of the later steps are ours.
type locality struct {
	crew
	model *model
	// members are the GPUs that may have work.
	members []int
	// rounds counts the times that work was moved since the GPUs' load last changed.
	rounds  int
	settled bool
	thieves
}

// Locality returns the patent's balancer, with steps 7 to 14 as we reconstruct them.
func Locality(o Options) device.Balancer { return &locality{crew: crew{Options: o}} }

func (l *locality) Plan(r *device.Run) {
	if r.Iteration() == 0 {
		l.begin(r)
		return
	}
	if l.model.look(r) && l.movable() {
		l.rounds, l.settled = 0, false
		l.enlist(l.model.choose(l.usable(r), l.task.Iterations-r.Iteration()).shares)
	}
	wasSettled := l.settled
	switch {
	case !l.Affinity:
		l.rotate(r)
	case l.settled || !l.movable() || !l.rebalance(r): // step 13
		l.settled = true
		r.Settle()
	}
	for g := 0; g < len(l.gpus) && l.movable() && !wasSettled; g++ {
		l.weigh(&l.feeders[g])
	}
	l.prepare(r, l.model, 1)
	for g := 0; g < len(l.gpus) && l.movable() && !l.settled; g++ {
		l.feeders[g].probe()
	}
}

func (l *locality) weigh(f *feeder) {
	work := 0.0
	for _, p := range f.own {
		work += l.cost[p]
	}
	if f.density = 1; work > 0 {
		f.density = work / (float64(len(f.own)) * float64(l.task.Input) / float64(l.pieces))
	}
}

// begin is steps 7 to 9: read the state of the GPUs, choose some, and cut the input into their shares.
func (l *locality) begin(r *device.Run) {
	l.meet(r)
	usable := l.usable(r)
	if len(usable) == 0 {
		return
	}
	l.model = newModel(r, &l.crew)
	l.cutFor(r, usable)
	for p := 0; p < l.pieces && l.Learn; p++ {
		l.cost = append(l.cost, float64(r.Size(p)))
	}
	margin := 1.0
	if l.Learn && len(l.members) > 1 {
		margin = 3 // for what it may take over from slower GPUs
	}
	l.prepare(r, l.model, margin)
	l.seen = make([]float64, len(l.gpus))
}

func (l *locality) cutFor(r *device.Run, usable []int) {
	l.model.sent = !r.Staged()
	shares := l.model.choose(usable, l.task.Iterations).shares
	l.enlist(shares)
	l.cut(r, l.members, shares)
	l.model.look(r)
	l.deal(l.members, shares)
}

// canUse reports whether it has memory on a GPU, or enough is free there to be worth starting on.
func (l *locality) canUse(r *device.Run, g int) bool {
	return l.feeders[g].reserved > 0 ||
		r.Available(g) >= max(l.least(g, float64(l.task.Input)/float64(len(l.gpus))), l.task.State+l.task.Footprint(l.piece))
}

func (l *locality) usable(r *device.Run) []int {
	return slices.DeleteFunc(everyGPU(l.gpus), func(g int) bool { return !l.canUse(r, g) })
}

// enlist adds the GPUs that have a share to the members.
func (l *locality) enlist(shares []float64) {
	l.members = slices.DeleteFunc(everyGPU(l.gpus), func(g int) bool { return shares[g] == 0 && len(l.feeders[g].own) == 0 })
}

// rotate hands each share to the next GPU of its node, as happens when any free GPU takes the next sub-task.
func (l *locality) rotate(r *device.Run) {
	working := slices.DeleteFunc(slices.Clone(l.members), func(g int) bool { return len(l.feeders[g].own) == 0 })
	for len(working) > 0 {
		count := 1
		for count < len(working) && l.gpus[working[count]].Node == l.gpus[working[0]].Node {
			count++
		}
		var all []int
		for _, g := range working[:count] {
			all = append(all, l.feeders[g].own...)
		}
		turn := len(l.feeders[working[0]].own)
		all = append(all[turn:], all[:turn]...)
		for _, g := range working[:count] {
			f := &l.feeders[g]
			copy(f.own, all)
			all = all[len(f.own):]
		}
		working = working[count:]
	}
	l.evictStrays(r)
	r.Settle()
}

// evictStrays frees the memory of pieces that are to run elsewhere.
func (l *locality) evictStrays(r *device.Run) {
	for _, g := range l.members {
		for _, p := range l.feeders[g].own {
			if holder := r.Holder(p); holder != g && holder != device.Nowhere {
				r.Evict(p)
			}
		}
	}
}

// Dispatch is steps 10 to 12: place sub-tasks, issue them, and treat what they made.
func (l *locality) Dispatch(r *device.Run) {
	if l.Learn && !l.settled {
		for _, e := range r.Ended() {
			l.learn(r, e)
		}
	}
	l.crew.Dispatch(r)
	if l.Learn && r.Iteration() == 0 && len(l.members) > 1 {
		l.share(r)
	}
}

// learn scales the costs of a sub-task's pieces so that they add up to the time that it took.
func (l *locality) learn(r *device.Run, e device.Ended) {
	g := &l.gpus[e.GPU]
	took, thought, bytes := e.Time.Seconds()*g.Speed/float64(g.Lanes), 0.0, 0.0
	for _, p := range e.Pieces {
		thought, bytes = thought+l.cost[p], bytes+float64(r.Size(p))
	}
	l.seen[e.GPU] = took / bytes
	if ratio := took / thought; ratio < 0.998 || ratio > 1.002 { // times are rounded
		for _, p := range e.Pieces {
			l.cost[p] *= ratio
		}
	}
}
