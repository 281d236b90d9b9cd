package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// shape cuts d into units and parts.
func (a *admission) shape(d *Demand) (refusal string) {
	want := a.cluster.Counted(d.request.Resources)
	where := "the cluster"
	if len(a.cluster.Partitions) > 0 {
		where = "partition " + cmp.Or(d.request.Partition, a.cluster.Partitions[0].Name)
	}
	if n := d.asked.NodeNeeds; n.Constraint+n.Only+n.Exclude != "" {
		where += ", within the job's constraints,"
	}
	if d.request.GPUType != "" && want.GPUs > 0 {
		where = strings.TrimSuffix(where, ",") + ", counting only GPUs of type " + d.request.GPUType + ","
	}
	if has := a.empty.within(d); !has.Covers(want) {
		need, have := shortage(want, has)
		return fmt.Sprintf("it needs %s and %s has %s", need, where, have)
	}
	d.units = unitsOf(want)
	d.unit = portion(want, 1, d.units)
	d.total = d.unit.Times(d.units)
	// A job that takes whole nodes keeps to as many as it had.
	splits := d.asked.Splits && d.units > 1 && !d.whole
	if splits {
		d.request.Nodes = 0
	}
	if d.request.Nodes > 0 {
		d.parts = evenParts(want, d.request.Nodes)
		d.total = models.Resources{}
		for _, p := range d.parts {
			d.total = d.total.Plus(p.Each.Times(p.Nodes))
		}
		if !a.empty.Fits(d) {
			return fmt.Sprintf("it needs %s with %s each, which %s does not have",
				quantity.Plural(d.request.Nodes, "node"), d.parts[0].Each, where)
		}
		return ""
	}
	if d.parts = a.fewestParts(d, want); d.parts == nil {
		if d.units == 1 {
			return fmt.Sprintf("it needs %s on one node, which no node of %s has", want, where)
		}
		return fmt.Sprintf("it needs %d times %s together on a node, which %s does not have", d.units, d.unit, where)
	}
	d.scattered = splits || a.scatters && d.units > 1 && !d.whole
	return ""
}

// shortage names the first resource of which has holds too little.
func shortage(want, has models.Resources) (need, have fmt.Stringer) {
	switch {
	case want.GPUs > has.GPUs:
		return want.GPUs, has.GPUs
	case want.CPUs > has.CPUs:
		return want.CPUs, has.CPUs
	}
	return want.Memory, has.Memory
}

// unitsOf counts the pieces into which a job can be cut. One with a fraction stays whole.
func unitsOf(r models.Resources) int {
	switch {
	case r.GPUs > 0 && r.GPUs.Fraction() == 0:
		return r.GPUs.Whole()
	case r.GPUs == 0 && r.CPUs > 0 && r.CPUs%models.CPU == 0:
		return int(r.CPUs / models.CPU)
	}
	return 1
}

// portion returns r*k/n for k <= n, rounded down.
func portion(r models.Resources, k, n int) models.Resources {
	of := func(amount int64) int64 {
		high, low := bits.Mul64(uint64(amount), uint64(k))
		quotient, _ := bits.Div64(high, low, uint64(n))
		return int64(quotient)
	}
	return models.Resources{
		GPUs:   models.GPUs(of(int64(r.GPUs))),
		CPUs:   models.CPUs(of(int64(r.CPUs))),
		Memory: models.Bytes(of(int64(r.Memory))),
	}
}

// evenParts spreads want over nodes. Whole GPUs and CPUs stay whole, so the first nodes may get one more.
func evenParts(want models.Resources, nodes int) []Part {
	base := portion(want, 1, nodes)
	extraGPUs, extraCPUs := 0, 0
	if want.GPUs.Fraction() == 0 {
		base.GPUs -= base.GPUs.Fraction()
		extraGPUs = want.GPUs.Whole() % nodes
	} else {
		base.GPUs = max(base.GPUs, 1)
	}
	if want.CPUs%models.CPU == 0 && want.CPUs >= models.CPUs(nodes)*models.CPU {
		base.CPUs -= base.CPUs % models.CPU
		extraCPUs = int(want.CPUs/models.CPU) % nodes
	}
	var parts []Part
	for from := 0; from < nodes; {
		each, to := base, nodes
		if from < extraGPUs {
			each.GPUs, to = each.GPUs+models.GPU, extraGPUs
		}
		if from < extraCPUs {
			each.CPUs, to = each.CPUs+models.CPU, min(to, extraCPUs)
		}
		parts, from = append(parts, Part{to - from, each}), to
	}
	return parts
}

// fewestParts fills the roomiest nodes of the empty cluster first. It returns nil if they run out.
func (a *admission) fewestParts(d *Demand, want models.Resources) []Part {
	nodesWithRoom := map[int]int{}
	for node := range a.cluster.Nodes {
		room := a.empty.Room(node, d)
		// A unit is rounded down, so a node can hold k units and yet not the job's full share for k.
		for room > 0 && !a.empty.Holds(node, d, portion(want, room, d.units)) {
			room--
		}
		if room == d.units {
			return []Part{{1, want}}
		}
		nodesWithRoom[room]++
	}
	var parts []Part
	left := d.units
	for _, room := range slices.Backward(slices.Sorted(maps.Keys(nodesWithRoom))) {
		if room == 0 {
			break
		}
		full := min(nodesWithRoom[room], left/room)
		if full > 0 {
			parts, left = append(parts, Part{full, portion(want, room, d.units)}), left-full*room
		}
		if left == 0 {
			return parts
		}
		if full < nodesWithRoom[room] {
			return append(parts, Part{1, portion(want, left, d.units)})
		}
	}
	return nil
}
