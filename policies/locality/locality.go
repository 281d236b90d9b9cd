// Package locality is the control node of patent CN112612613B, for a whole cluster. The patent's text that we have does
// not say how that node chooses, so this is our reconstruction from its abstract. It queues jobs as EASY backfill does.
package locality

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
)

// Options switch the criteria, which rank nodes in this order.
type Options struct {
	// Memory prefers nodes whose free GPUs hold more of the job's input, which then need not be copied in every iteration.
	Memory bool
	// Affinity prefers nodes that have cached more of the job's data set.
	Affinity bool
	// Spread prefers the least loaded node. Otherwise it is the fullest, which keeps whole nodes for wide jobs.
	Spread bool
}

// New returns a policy for one run.
func New(o Options) sim.Policy {
	k := &chooser{Options: o}
	k.Choose = k.choose
	return k
}

// Report implements policies.Reporter.
func (k *chooser) Report() []string {
	notes := []string{"The policy locality simulates the control node of patent CN112612613B (Hunan University), as we reconstruct it " +
		"from the abstract. This project grants no licence to it."}
	if !k.sawData {
		notes = append(notes, "No job has a data set, so locality had only the load to go by: --tasks default gives them some.")
	}
	return notes
}

type chooser struct {
	classic.EASY
	Options
	sawData bool
	offers  []offer
	placed  sim.Allocation
}

// offer is what a node would mean for one part of a job. Less is better.
type offer struct {
	node             int
	spilled, missing models.Bytes
	load             models.GPUs
}

func (k *chooser) choose(c *sim.Cluster, j *sim.Job, d *sim.Demand, free *sim.Pool) sim.Allocation {
	if k.placed = k.placed[:0]; !free.Fits(d) {
		return nil
	}
	var task models.Task
	if j != nil && j.Training() != nil {
		task = j.Training().Task
	}
	if k.sawData = k.sawData || task.Input > 0; d.Scattered() || d.Total().GPUs == 0 || task.Input == 0 && !k.Spread {
		k.placed = free.PlaceWith(k.placed, place.Consolidate{}, d)
		return k.placed
	}
	for _, part := range d.Parts() {
		share := models.Bytes(float64(task.Input) * float64(part.Each.GPUs) / float64(d.Total().GPUs))
		k.offers = k.offers[:0]
		for node := range free.Len() {
			if free.Holds(node, d, part.Each) && !k.placed.Has(node) {
				k.offers = append(k.offers, k.offer(c, d, free, node, part.Each, task.DataSet, share))
			}
		}
		slices.SortFunc(k.offers, func(a, b offer) int {
			return cmp.Or(cmp.Compare(a.spilled, b.spilled), cmp.Compare(a.missing, b.missing), cmp.Compare(a.load, b.load), a.node-b.node)
		})
		for _, o := range k.offers[:part.Nodes] {
			k.placed = free.Claim(k.placed, o.node, d, part.Each)
		}
	}
	return k.placed
}

func (k *chooser) offer(c *sim.Cluster, d *sim.Demand, free *sim.Pool, node int, need models.Resources, dataSet string, share models.Bytes) offer {
	o := offer{node: node, load: free.Free(node).GPUs}
	if k.Spread {
		o.load = -o.load
	}
	if k.Affinity {
		o.missing = max(share-c.Cached(node, dataSet), 0)
	}
	if k.Memory && need.GPUs > 0 {
		var shares [4]sim.Share
		o.spilled = share
		for _, s := range free.Claim(shares[:0], node, d, need) {
			o.spilled -= models.Bytes(s.GPUs.Float() * float64(c.Hardware().Nodes[node].GPUs[s.Group].Type.Memory))
		}
		o.spilled = max(o.spilled, 0)
	}
	return o
}
