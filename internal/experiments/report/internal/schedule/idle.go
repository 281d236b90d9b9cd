package schedule

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/sim"
)

// The causes of idleness, beside the engine's reasons for waiting.
const (
	Down     = "Down"
	Exiting  = "Exiting"
	NoDemand = "NoDemand"
	Drained  = "Drained"
)

// step is the state of the cluster from a time until the next step's.
type step struct {
	at                  float64
	free, down, exiting int64
}

// Idle splits the capacity that was not in use, in unit-seconds between From and To, by cause.
//
// At each moment what is free goes to the waiting jobs that came nearest to using it, each up to its size: first those
// that would have fitted, then those that lacked only a shape, then those that needed more, then those held by a limit,
// then those held by their users. The rest nobody asked for. Without a full record, when in its wait a job had each
// reason is estimated.
func (s *Schedule) Idle() map[string]float64 {
	idle, steps := map[string]float64{}, s.steps()
	claims := s.claims(steps)
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.at, b.at) })
	var lastSubmit float64
	if len(s.Jobs) > 0 {
		lastSubmit = s.Jobs[len(s.Jobs)-1].Submit
	}
	var queue demand
	var byReason [reasons]float64
	var down, exiting, unasked, drained float64
	for i, now := 0, s.From; now < s.To; {
		for i+1 < len(steps) && steps[i+1].at <= now {
			i++
		}
		for ; len(claims) > 0 && claims[0].at <= now; claims = claims[1:] {
			queue.change(claims[0])
		}
		next := s.To
		if i+1 < len(steps) {
			next = min(next, steps[i+1].at)
		}
		if len(claims) > 0 {
			next = min(next, claims[0].at)
		}
		rest := queue.share(steps[i].free, next-now, &byReason)
		early := max(min(next, lastSubmit)-now, 0)
		unasked, drained = unasked+rest*early, drained+rest*(next-now-early)
		down, exiting = down+float64(steps[i].down)*(next-now), exiting+float64(steps[i].exiting)*(next-now)
		now = next
	}
	keep := func(cause string, amount float64) {
		if amount > 0 {
			idle[cause] = amount / Unit
		}
	}
	for reason, amount := range byReason {
		keep(sim.Reason(reason).String(), amount)
	}
	keep(Down, down)
	keep(Exiting, exiting)
	keep(NoDemand, unasked)
	keep(Drained, drained)
	return idle
}

// change is a step in what one node has allocated, has exiting, or in the number of outages that it is in.
type change struct {
	at            float64
	holds         []Hold
	used, exiting int8
	closed        int8
}

func (s *Schedule) changes() []change {
	changes := make([]change, 0, 2*len(s.Jobs))
	for i := range s.Jobs {
		j := &s.Jobs[i]
		for _, p := range j.Periods {
			changes = append(changes, change{at: p.Start, holds: p.Holds, used: 1}, change{at: p.End, holds: p.Holds, used: -1})
			if end := j.Working(&p); end < p.End {
				changes = append(changes, change{at: end, holds: p.Holds, exiting: 1}, change{at: p.End, holds: p.Holds, exiting: -1})
			}
		}
	}
	for _, o := range s.Outages {
		holds := make([]Hold, len(o.Nodes))
		for i, node := range o.Nodes {
			holds[i].Node = node
		}
		if o.Start < o.End {
			changes = append(changes, change{at: o.Start, holds: holds, closed: 1}, change{at: o.End, holds: holds, closed: -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	return changes
}

// steps begins before any time of the run.
func (s *Schedule) steps() []step {
	now := step{at: -1, free: s.Capacity()}
	steps, used, closed := []step{now}, make([]int64, len(s.Nodes)), make([]int, len(s.Nodes))
	count := func(node int, sign int64) {
		if spare := sign * (s.Nodes[node].Size - used[node]); closed[node] > 0 {
			now.down += spare
		} else {
			now.free += spare
		}
	}
	for _, c := range s.changes() {
		if c.at > s.To {
			break
		}
		for _, h := range c.holds {
			if s.Counts(h.Node) {
				count(h.Node, -1)
				used[h.Node] += int64(c.used) * h.Amount
				closed[h.Node] += int(c.closed)
				now.exiting += int64(c.exiting) * h.Amount
				count(h.Node, +1)
			}
		}
		if now.at = c.at; steps[len(steps)-1].at == now.at {
			steps = steps[:len(steps)-1]
		}
		steps = append(steps, now)
	}
	return steps
}
