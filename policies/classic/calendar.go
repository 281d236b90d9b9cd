package classic

import (
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// calendar holds what running and booked jobs use of each node over time.
type calendar struct {
	empty  *sim.Pool
	window *sim.Pool
	all    models.Resources // with the nodes that are down, where jobs may still run
	nodes  []nodeCalendar
	// gpus and cpus are the use over all nodes. Only scattered jobs need them, so they are summed once one has come.
	gpus, cpus profile
	summed     bool

	times []models.Time
	peaks sim.Allocation
}

type nodeCalendar struct {
	cpus, memory profile
	groups       []groupCalendar
}

type groupCalendar struct {
	whole profile
	slots []profile
}

func newCalendar(c *sim.Cluster) *calendar {
	k := &calendar{empty: c.Free().Clone(), window: c.Free().Clone(), all: c.Hardware().Resources()}
	for _, node := range c.Hardware().Nodes {
		k.nodes = append(k.nodes, nodeCalendar{groups: make([]groupCalendar, len(node.GPUs))})
	}
	for _, j := range c.Running() {
		k.empty.Give(j.Allocation())
		k.change(j.Allocation(), j.Start(), j.Due(), +1)
	}
	return k
}

// change books a from from until to (sign +1), or takes that booking back (sign -1).
func (k *calendar) change(a sim.Allocation, from, to models.Time, sign int64) {
	if k.summed {
		var sum models.Resources
		for i := range a {
			sum = sum.Plus(a[i].Resources)
		}
		k.gpus.add(from, to, sign*int64(sum.GPUs))
		k.cpus.add(from, to, sign*int64(sum.CPUs))
	}
	for i := range a {
		s, n := &a[i], &k.nodes[a[i].Node]
		n.cpus.add(from, to, sign*int64(s.CPUs))
		n.memory.add(from, to, sign*int64(s.Memory))
		if s.GPUs == 0 {
			continue
		}
		g := &n.groups[s.Group]
		if s.GPUs >= models.GPU {
			g.whole.add(from, to, sign*int64(s.GPUs))
			continue
		}
		for len(g.slots) <= s.Slot {
			g.slots = append(g.slots, nil)
		}
		g.slots[s.Slot].add(from, to, sign*int64(s.GPUs))
	}
}

// earliest returns the first slot for d that starts before bound, or a nil allocation.
func (k *calendar) earliest(c *sim.Cluster, d *sim.Demand, length time.Duration, bound models.Time) (models.Time, sim.Allocation) {
	for t := c.Now(); ; {
		if t = k.skipAhead(d, t, stay{length, models.Never}, bound); t >= bound {
			return t, nil
		}
		next := k.setWindow(t, t.Add(length))
		if a := c.Place(d, k.window); a != nil {
			return t, a
		}
		t = next
	}
}

// mayAdvance is false if a job booked for start surely has no earlier slot. It looks only at the time before start, so the booking need not be lifted.
func (k *calendar) mayAdvance(d *sim.Demand, now models.Time, length time.Duration, start models.Time) bool {
	return k.skipAhead(d, now, stay{length, start}, start) < start
}

// skipAhead returns a time from t on before which d surely cannot start. It is
// exact in the usual case, which saves trying a placement at every step.
func (k *calendar) skipAhead(d *sim.Demand, t models.Time, length stay, bound models.Time) models.Time {
	if d.Scattered() {
		k.sum()
		most := k.all.Minus(d.Total())
		return k.cpus.earliest(k.gpus.earliest(t, length, int64(most.GPUs), bound), length, int64(most.CPUs), bound)
	}
	for settled := false; !settled && t < bound; {
		from, nodes := t, 0
		for _, part := range d.Parts() {
			nodes += part.Nodes
			t = k.whenEnough(d, part.Each, nodes, t, length, bound)
		}
		settled = t == from || nodes == 1
	}
	return t
}

func (k *calendar) sum() {
	if k.summed {
		return
	}
	for i := range k.nodes {
		k.cpus.addAll(k.nodes[i].cpus)
		for _, g := range k.nodes[i].groups {
			k.gpus.addAll(g.whole)
			for _, p := range g.slots {
				k.gpus.addAll(p)
			}
		}
	}
	k.summed = true
}

// whenEnough returns the time by which count nodes have each had a slot for need.
func (k *calendar) whenEnough(d *sim.Demand, need models.Resources, count int, from models.Time, length stay, bound models.Time) models.Time {
	k.times = k.times[:0] // the earliest count times so far, in order
	for node := 0; node < len(k.nodes) && bound > from; node++ {
		if !k.empty.Holds(node, d, need) {
			continue
		}
		t := k.nodes[node].earliest(k.empty.Free(node).Minus(need), need, from, length, bound)
		if t >= bound {
			continue
		}
		at, _ := slices.BinarySearch(k.times, t+1)
		if k.times = slices.Insert(k.times, at, t); len(k.times) >= count {
			k.times, bound = k.times[:count], k.times[count-1]
		}
	}
	return bound
}

// earliest is profile.earliest over the resources in need. It leaves out
// shared GPUs and mixed types, so it may answer too early but never too late.
func (n *nodeCalendar) earliest(most, need models.Resources, t models.Time, length stay, bound models.Time) models.Time {
	for t < bound {
		if need.GPUs > 0 && len(n.groups) == 1 {
			if t = n.groups[0].whole.earliest(t, length, int64(most.GPUs), bound); t >= bound {
				break
			}
		}
		from := t
		t = n.cpus.earliest(t, length, int64(most.CPUs), bound)
		t = n.memory.earliest(t, length, int64(most.Memory), bound)
		if t == from {
			break
		}
	}
	return t
}

// setWindow makes k.window what is free all the time from from until to.
// It returns the next time at which a window could begin that has more free.
func (k *calendar) setWindow(from, to models.Time) (next models.Time) {
	k.peaks, next = k.peaks[:0], models.Never
	peak := func(p profile) int64 {
		used, until := p.peak(from, to)
		next = min(next, until)
		return used
	}
	for node := range k.nodes {
		n := &k.nodes[node]
		k.peaks = append(k.peaks, sim.Share{Node: node, Resources: models.Resources{
			CPUs:   models.CPUs(peak(n.cpus)),
			Memory: models.Bytes(peak(n.memory)),
		}})
		for group := range n.groups {
			s := sim.Share{Node: node, Group: group}
			s.GPUs = models.GPUs(peak(n.groups[group].whole))
			k.peaks = append(k.peaks, s)
			for slot, p := range n.groups[group].slots {
				s.Slot, s.Filled, s.GPUs = slot, true, models.GPUs(peak(p))
				k.peaks = append(k.peaks, s)
			}
		}
	}
	k.window.CopyFrom(k.empty)
	k.window.Take(k.peaks)
	return next
}
