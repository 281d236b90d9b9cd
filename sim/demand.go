package sim

import (
	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// Demand is a request worked out for one cluster. Waiting jobs with the same
// request share one, so that a policy can rule them all out with one test.
type Demand struct {
	// What every event reads comes first, to share a cache line.
	total     models.Resources
	fit       fit
	judged    bool // clock holds for the state before this instant
	listed    bool // in Cluster.demands
	scattered bool
	byTotal   bool   // it fits wherever the total covers it, as CPUs of a cluster of one node do
	whole     bool   // it takes all of something on each node
	fitAt     uint64 // the Cluster.changes for which fit holds
	// witness is the node that last held the job, and so is worth trying first.
	witness int
	clock   fitClock

	parts      []Part
	units      int
	unit       models.Resources
	partitions []int
	scope      *scope     // nil if nodes and types are
	nodes      bitset.Set // nil if all are allowed
	types      []bool     // by the layout's type number; nil if all are allowed

	cluster *Cluster
	asked   demandKey
	request models.Request
	refusal string // why it can never run
	queue   queue
	waiting int
	listAt  int   // in Cluster.demands
	rung    *rung // nil unless it is among the bands
	series  int
}

// Part is a number of nodes that each give a job the same amount.
type Part struct {
	Nodes int
	Each  models.Resources
}

// Request returns what the job asked for, with the cluster's share of CPUs and memory filled in.
func (d *Demand) Request() models.Request { return d.request }

// Total returns the least that an allocation must hold. What the cluster ignores is zero.
func (d *Demand) Total() models.Resources { return d.total }

// Parts returns the job cut over the nodes that it asked for, or else over the
// fewest that could hold it. Each part covers the next. They must not be changed.
func (d *Demand) Parts() []Part { return d.parts }

// Scattered reports whether the job may be cut into units instead of its parts.
func (d *Demand) Scattered() bool { return d.scattered }

// Units returns the smallest pieces of the job: each is one GPU, or one CPU
// for a job without GPUs, with its share of the rest.
func (d *Demand) Units() (count int, each models.Resources) { return d.units, d.unit }

// Series returns a number that d shares only with demands that differ from it in nothing but memory, and are cut into
// the same parts. Wherever one of them fits, so does one that asks for less.
func (d *Demand) Series() int { return d.series }

// Partition returns the index of the job's first partition in the cluster's, or 0 if there are none.
func (d *Demand) Partition() int { return d.partitions[0] }

// Partitions is Partition for all that the job named. It must not be changed.
func (d *Demand) Partitions() []int { return d.partitions }

func (d *Demand) allowsNode(node int) bool { return d.nodes == nil || d.nodes.Has(node) }

func (d *Demand) allowsType(number int) bool { return d.types == nil || d.types[number] }

// widen returns need with all that node has of what d takes whole.
func (d *Demand) widen(node int, need models.Resources) models.Resources {
	has := d.cluster.admission.sizes[node]
	if d.asked.Exclusive {
		need.GPUs, need.CPUs = max(need.GPUs, has.GPUs), max(need.CPUs, has.CPUs)
	}
	if d.asked.AllMemory {
		need.Memory = max(need.Memory, has.Memory)
	}
	return need
}
