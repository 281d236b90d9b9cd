package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// admission turns requests into demands, and finds those that can never be met.
type admission struct {
	run        *Cluster
	cluster    *models.Cluster
	empty      *Pool
	scatters   bool
	learner    Learner
	partitions []bitset.Set
	sizes      []models.Resources // of the nodes, without what the cluster ignores
	numbers    map[string]int     // of the nodes, by name
	scopes     map[demandKey]*scope
	known      map[demandKey]*Demand
	sweepAt    int
	// recent is a small cache before known, whose keys are slow to hash.
	recent [256]*Demand
}

// keptDemands bounds the memory for traces in which nearly every request differs.
const keptDemands = 1 << 14

type demandKey struct {
	models.Request
	models.NodeNeeds
}

func newAdmission(run *Cluster) *admission {
	cluster := run.config.Cluster
	a := &admission{
		run: run, cluster: cluster, empty: run.free.Clone(),
		scopes: map[demandKey]*scope{}, known: map[demandKey]*Demand{}, sweepAt: keptDemands,
	}
	_, a.scatters = run.config.Placement.(Scatterer)
	a.learner, _ = run.config.Placement.(Learner)
	for _, p := range cluster.Partitions {
		a.partitions = append(a.partitions, bitset.Of(len(cluster.Nodes), p.Nodes))
	}
	for i := range cluster.Nodes {
		a.sizes = append(a.sizes, cluster.Counted(cluster.Nodes[i].Resources()))
	}
	for _, o := range cluster.Outages {
		for _, node := range o.Nodes {
			if o.From == 0 && o.To == models.Never { // a job that needs it can never run
				a.empty.setClosed(node, true)
			}
		}
	}
	return a
}

// Learner is a Placement that goes by the workload. It is told the demand of each job that is submitted and could run.
type Learner interface {
	Learn(cluster *models.Cluster, d *Demand)
}

// demand returns that of a job which is being submitted.
func (a *admission) demand(j *models.Job) *Demand {
	d := a.find(j)
	if a.learner != nil && d.refusal == "" {
		a.learner.Learn(a.cluster, d)
	}
	return d
}

func (a *admission) find(j *models.Job) *Demand {
	if j.Options != nil && j.Options.NodeNeeds != (models.NodeNeeds{}) {
		return a.lookUp(demandKey{j.Request, j.Options.NodeNeeds})
	}
	const spread = 0x9e3779b97f4a7c15
	recent := &a.recent[(uint64(j.GPUs)<<24+uint64(j.CPUs)+uint64(j.Memory))*spread>>56]
	if d := *recent; d == nil || d.asked.Request != j.Request {
		*recent = a.lookUp(demandKey{Request: j.Request})
	}
	return *recent
}

func (a *admission) lookUp(key demandKey) *Demand {
	if d := a.known[key]; d != nil {
		return d
	}
	if len(a.known) >= a.sweepAt {
		maps.DeleteFunc(a.known, func(_ demandKey, d *Demand) bool { return d.waiting == 0 })
		clear(a.recent[:])
		clear(a.scopes)
		a.sweepAt = len(a.known) + keptDemands
	}
	d := &Demand{cluster: a.run, asked: key, request: key.Request, whole: key.Exclusive || key.AllMemory, queue: queue{link: demandLink}}
	d.request.Resources = a.cluster.WithShares(key.Resources)
	if a.cluster.Pooled {
		d.request.Nodes, d.whole = 0, false
	}
	if d.refusal = a.restrict(d); d.refusal == "" {
		d.refusal = a.shape(d)
	}
	d.byTotal = len(a.sizes) == 1 && d.refusal == "" && !d.whole && d.total.GPUs == 0 && d.total.CPUs > 0 && d.parts[0].Each == d.total
	a.known[key] = d
	return d
}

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
