package schedule

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/sim"
)

const reasons = int(sim.BeforeRun) + 1

// tiers orders the reasons by how near their jobs came to using what was free.
var tiers = [][]sim.Reason{
	{sim.Priority, sim.Reservation, sim.AdvanceReservation, sim.SchedulerCycle},
	{sim.Fragmentation, sim.CPUsOrMemory},
	{sim.Resources},
	{sim.Limit},
	{sim.Dependency, sim.BeginTime, sim.BeforeRun},
}

func reasonNamed(name string) sim.Reason {
	for reason := range sim.Reason(reasons) {
		if reason.String() == name {
			return reason
		}
	}
	return sim.Priority // the engine's own default
}

// needsRoom reports whether a job can have that reason only while as much as it asked for is free.
func needsRoom(r sim.Reason) bool { return r != sim.Resources && r < sim.Limit }

// claim changes what waiting jobs ask for, for a reason. It counts only while gate is free, and otherwise as Resources.
type claim struct {
	at           float64
	gate, amount int64
	reason       sim.Reason
}

func appendClaim(claims []claim, from, to float64, gate, amount int64, reason sim.Reason) []claim {
	if amount == 0 || !(from < to) {
		return claims
	}
	return append(claims, claim{from, gate, amount, reason}, claim{to, gate, -amount, reason})
}

func (s *Schedule) claims(steps []step) []claim {
	if s.Detailed {
		return s.recordedClaims()
	}
	return s.estimatedClaims(steps)
}

// Causes returns, for each job, the events at which its reason for waiting changed.
func (s *Schedule) Causes() [][]*Event {
	causes := make([][]*Event, len(s.Jobs))
	for i := range s.Events {
		if e := &s.Events[i]; e.Kind == string(runfiles.Waiting) {
			causes[e.Job] = append(causes[e.Job], e)
		}
	}
	return causes
}

func (s *Schedule) recordedClaims() (claims []claim) {
	for i, events := range s.Causes() {
		j := &s.Jobs[i]
		for from, to := range j.Queued() {
			reason := sim.SchedulerCycle
			for ; len(events) > 0 && events[0].At < to; events = events[1:] {
				claims = appendClaim(claims, from, events[0].At, 0, s.Asked(j), reason)
				from, reason = max(from, events[0].At), reasonNamed(events[0].Name)
			}
			claims = appendClaim(claims, from, to, 0, s.Asked(j), reason)
		}
	}
	return claims
}

// gateOf rounds a size down to five binary figures of eighths, so that there are few gates. Up to 32 units it is exact.
func gateOf(size int64) int64 {
	eighths := uint64(size / (Unit / 8))
	drop := max(bits.Len64(eighths)-5, 0)
	return int64(eighths>>drop<<drop) * (Unit / 8)
}

// estimatedClaims spreads each of a job's totals evenly over the part of its wait in which that reason was possible.
func (s *Schedule) estimatedClaims(steps []step) (claims []claim) {
	byGate := map[int64][]*Job{}
	for i := range s.Jobs {
		if j := &s.Jobs[i]; len(j.Waits) > 0 {
			byGate[gateOf(s.Asked(j))] = append(byGate[gateOf(s.Asked(j))], j)
		}
	}
	before := make([]float64, len(steps)) // for how long the gate had been free
	for gate, jobs := range byGate {      // claims are integers, so their order is of no account
		for i := 1; i < len(steps); i++ {
			if before[i] = before[i-1]; steps[i-1].free >= gate {
				before[i] += steps[i].at - steps[i-1].at
			}
		}
		roomUntil := func(t float64) float64 {
			i, exact := slices.BinarySearchFunc(steps, t, func(one step, t float64) int { return cmp.Compare(one.at, t) })
			if exact {
				return before[i]
			} else if steps[i-1].free < gate {
				return before[i-1]
			}
			return before[i-1] + t - steps[i-1].at
		}
		for _, j := range jobs {
			claims = s.spread(claims, j, gate, roomUntil)
		}
	}
	return claims
}

func (s *Schedule) spread(claims []claim, j *Job, gate int64, roomUntil func(float64) float64) []claim {
	var totals [reasons]float64
	var all, eligible, gated, room float64
	for _, w := range j.Waits {
		reason := reasonNamed(w.Reason)
		if reason == sim.BeforeRun { // it lies before From
			continue
		}
		if totals[reason], all = w.Seconds, all+w.Seconds; reason < sim.Limit {
			eligible += w.Seconds
		}
		if needsRoom(reason) {
			gated += w.Seconds
		}
	}
	for from, to := range j.Queued() {
		room += roomUntil(to) - roomUntil(from)
	}
	if all == 0 {
		return claims
	}
	size := float64(s.Asked(j))
	rest := int64(math.Round(size * eligible / all))
	add := func(gate, amount int64, reason sim.Reason) {
		for from, to := range j.Queued() {
			claims = appendClaim(claims, from, to, gate, amount, reason)
		}
	}
	for reason := range sim.Reason(reasons) {
		switch {
		case totals[reason] == 0 || reason == sim.Resources:
		case needsRoom(reason):
			amount := min(int64(math.Round(size*totals[reason]/max(room, gated))), rest)
			add(gate, amount, reason)
			rest -= amount
		default:
			add(0, int64(math.Round(size*totals[reason]/all)), reason)
		}
	}
	add(0, rest, sim.Resources)
	return claims
}

// demand is the claims that hold at one time, by gate.
type demand []gated

type gated struct {
	gate, sum int64
	amounts   [reasons]int64
}

func (d *demand) change(c claim) {
	at := slices.IndexFunc(*d, func(g gated) bool { return g.gate == c.gate })
	if at < 0 {
		at, *d = len(*d), append(*d, gated{gate: c.gate})
	}
	g := &(*d)[at]
	g.amounts[c.reason] += c.amount
	if g.sum += c.amount; g.amounts == [reasons]int64{} {
		*d = slices.Delete(*d, at, at+1)
	}
}

// share books what is free for that many seconds to the claims, and returns what is left of it.
func (d demand) share(free int64, seconds float64, booked *[reasons]float64) float64 {
	if free <= 0 {
		return 0
	}
	var asked [reasons]int64
	for i := range d {
		if d[i].gate > free {
			asked[sim.Resources] += d[i].sum
			continue
		}
		for reason, amount := range d[i].amounts {
			asked[reason] += amount
		}
	}
	for _, tier := range tiers {
		var sum int64
		for _, reason := range tier {
			sum += asked[reason]
		}
		given := min(sum, free)
		for _, reason := range tier {
			booked[reason] += seconds * float64(given) * float64(asked[reason]) / float64(max(sum, 1))
		}
		free -= given
	}
	return float64(free)
}
