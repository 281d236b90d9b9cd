package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// ledger works out what is free from the running jobs alone, with none of the pool's tables.
type ledger struct{ c *sim.Cluster }

// free returns node's CPUs and memory, its idle GPUs and what is left of its shared ones, as d may use them.
func (l ledger) free(node int, d *sim.Demand) (rest models.Resources, idle int, shared []models.GPUs) {
	hardware := l.c.Hardware()
	if len(hardware.Partitions) > 0 && !slices.Contains(hardware.Partitions[d.Partition()].Nodes, node) {
		return models.Resources{CPUs: -1}, 0, nil
	}
	rest = models.Resources{CPUs: hardware.Nodes[node].CPUs, Memory: hardware.Nodes[node].Memory}
	var shares []sim.Share
	for _, j := range l.c.Running() {
		shares = append(shares, slices.DeleteFunc(slices.Clone(j.Allocation()), func(s sim.Share) bool { return s.Node != node })...)
	}
	for _, s := range shares {
		rest.CPUs, rest.Memory = rest.CPUs-s.CPUs, rest.Memory-s.Memory
	}
	for group, g := range hardware.Nodes[node].GPUs {
		if !l.c.Free().Allows(node, group, d) {
			continue
		}
		slots := map[int]models.GPUs{}
		for _, s := range shares {
			if s.Group == group && s.GPUs.Fraction() > 0 {
				slots[s.Slot] += s.GPUs
			} else if s.Group == group {
				g.Count -= s.GPUs.Whole()
			}
		}
		for _, used := range slots {
			shared = append(shared, models.GPU-used)
		}
		idle += g.Count - len(slots)
	}
	return rest, idle, shared
}

func (l ledger) holds(node int, d *sim.Demand, need models.Resources) bool {
	rest, idle, shared := l.free(node, d)
	fraction := need.GPUs.Fraction()
	if fraction > 0 && !slices.ContainsFunc(shared, func(left models.GPUs) bool { return left >= fraction }) {
		idle--
	}
	return rest.CPUs >= need.CPUs && rest.Memory >= need.Memory && idle >= need.GPUs.Whole()
}

func (l ledger) reason(d *sim.Demand) sim.Reason {
	var needs []models.Resources
	for _, part := range d.Parts() {
		needs = append(needs, slices.Repeat([]models.Resources{part.Each}, part.Nodes)...)
	}
	var total models.Resources
	units, unit := d.Units()
	for node := range l.c.Free().Len() {
		rest, idle, shared := l.free(node, d)
		if rest.CPUs < 0 {
			continue
		}
		for _, left := range append(shared, models.GPUs(idle)*models.GPU) {
			rest.GPUs += left
		}
		total = total.Plus(rest)
		if largest := slices.IndexFunc(needs, func(need models.Resources) bool { return l.holds(node, d, need) }); largest >= 0 {
			needs = slices.Delete(needs, largest, largest+1)
		}
		for k := 1; d.Scattered() && units > 0 && l.holds(node, d, unit.Times(k)); k++ {
			units--
		}
	}
	switch {
	case d.Scattered() && units == 0, !d.Scattered() && len(needs) == 0:
		return sim.Priority
	case total.Covers(d.Total()):
		return sim.Fragmentation
	case d.Total().GPUs > 0 && total.GPUs >= d.Total().GPUs:
		return sim.CPUsOrMemory
	}
	return sim.Resources
}

func TestFitsAndReasonsAgreeWithALedger(t *testing.T) {
	seen := map[sim.Reason]bool{}
	for seed := range uint64(160) {
		c := simtest.Random(seed)
		if len(c.Cluster.Nodes) > 9 {
			c.Jobs = c.Jobs[:10]
		}
		banded := seed%4 >= 2
		for i, r := 0, rng.Stream(seed, "memory"); banded && i < len(c.Jobs); i++ {
			c.Jobs[i].Request, c.Jobs[i].Memory = c.Jobs[i%3].Request, models.Bytes(1+r.IntN(200))*models.GiB
		}
		want, current, reported := map[string]map[sim.Reason]time.Duration{}, map[string]sim.Reason{}, map[string]sim.Reason{}
		var last models.Time
		policy := policyFunc(func(c *sim.Cluster) {
			for id, reason := range current {
				require.Equal(t, reason, reported[id], "seed %d, job %s", seed, id)
				if want[id] == nil {
					want[id] = map[sim.Reason]time.Duration{}
				}
				want[id][reason] += c.Now().Sub(last)
			}
			if banded {
				c.UseBands()
			}
			classic.FCFS{}.Schedule(c)
			clear(current)
			for j := range c.Pending() {
				current[j.ID()] = ledger{c}.reason(j.Demand())
				require.Equal(t, current[j.ID()] == sim.Priority, c.Fits(j.Demand()), "seed %d, job %s", seed, j.ID())
			}
			last = c.Now()
		})
		outcomes, err := c.Replay(sim.Config{
			Policy: policy, Placement: []sim.Placement{place.Consolidate{}, place.Spread{}}[seed%2],
			Observer: sim.Observer{ReasonChanged: func(_ models.Time, j *models.Job, r sim.Reason) { reported[j.ID] = r }},
		})
		require.NoError(t, err)
		for _, o := range outcomes {
			require.Len(t, o.Waits, len(want[o.Job.ID]))
			for _, w := range o.Waits {
				require.Equal(t, want[o.Job.ID][w.Reason], w.Time, "seed %d, job %s", seed, o.Job.ID)
				seen[w.Reason] = true
			}
		}
	}
	require.Len(t, seen, 4)
}
