package sim

import (
	"maps"

	"dryrack.example/dryrack/internal/bitset"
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
	types      map[string][]bool  // by a request's GPUType
	scopes     map[demandKey]*scope
	known      map[demandKey]*Demand
	sweepAt    int
	series     map[seriesKey]int
	lastSeries int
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
		run: run, cluster: cluster, empty: run.free.Clone(), types: map[string][]bool{},
		scopes: map[demandKey]*scope{}, known: map[demandKey]*Demand{}, series: map[seriesKey]int{}, sweepAt: keptDemands,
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
		clear(a.types)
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
	a.known[key], d.series = d, a.seriesOf(d)
	return d
}

// seriesKey is a demand without its memory.
type seriesKey struct {
	demandKey
	parts [3]Part
}

func (a *admission) seriesOf(d *Demand) int {
	key := seriesKey{demandKey: d.asked}
	key.Memory = 0
	for i := range copy(key.parts[:], d.parts) {
		key.parts[i].Each.Memory = 0
	}
	if series := a.series[key]; series > 0 && len(d.parts) <= len(key.parts) {
		return series
	}
	if len(a.series) >= keptDemands {
		clear(a.series)
	}
	if a.lastSeries++; len(d.parts) <= len(key.parts) {
		a.series[key] = a.lastSeries
	}
	return a.lastSeries
}
