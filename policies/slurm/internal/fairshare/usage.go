package fairshare

import (
	"math"
	"slices"
	"time"
)

// meter is one user's usage. Its running jobs are summed, so that a tick costs nothing for each.
type meter struct {
	usage   float64
	running int
	// rate is their billing. shortfall is what those that started since the last tick will not have used by the next.
	rate, shortfall float64
}

// weighed returns what a unit of billing adds in s seconds. Slurm decays the whole piece as if it were s old.
func (t *Tree) weighed(s int64) float64 { return float64(s) * t.decay(s) }

func (t *Tree) decay(s int64) float64 {
	if t.HalfLife == 0 {
		return 1
	}
	return math.Pow(1-0.693/float64(t.HalfLife), float64(s))
}

func (t *Tree) missed(start int64) float64 {
	return t.weighed(t.Period) - t.weighed(t.lastTick+t.Period-start)
}

// Start notes a job's start. The tree must have been advanced to now.
func (t *Tree) Start(n *Node, billing float64, now int64) {
	n.running, n.rate = n.running+1, n.rate+billing
	n.shortfall += float64(billing * t.missed(now)) // the conversions forbid a fused multiply-add
}

// End charges a job's last piece.
func (t *Tree) End(n *Node, billing float64, start, now int64) {
	n.usage += float64(billing * t.weighed(now-max(start, t.lastTick)))
	if n.running, n.rate = n.running-1, n.rate-billing; start >= t.lastTick {
		n.shortfall -= float64(billing * t.missed(start))
	}
	if n.running == 0 { // not the sums' rounding errors
		n.rate, n.shortfall = 0, 0
	}
}

// Advance runs the ticks up to now, and returns the time of the last.
func (t *Tree) Advance(now int64) int64 {
	if t.lastTick+t.Period > now {
		return t.lastTick
	}
	decay, whole := t.decay(t.Period), t.weighed(t.Period)
	for ; t.lastTick+t.Period <= now; t.lastTick += t.Period {
		keep := decay
		if at := t.lastTick + t.Period; t.era(at) != t.era(t.lastReset) {
			keep, t.lastReset = 0, at
		}
		for _, n := range t.users {
			n.early = float64(n.usage * keep)
			n.usage, n.shortfall = n.early+max(float64(n.rate*whole)-n.shortfall, 0), 0
		}
	}
	t.settle()
	return t.lastTick
}

// era numbers the periods between resets, by the calendar in UTC.
func (t *Tree) era(at int64) int64 {
	const day, sunday = 24 * 60 * 60, 3
	switch t.Reset {
	case "":
		return 0
	case "daily":
		return at / day
	case "weekly":
		return (at/day + 7 - sunday) / 7
	}
	year, month, _ := time.Unix(at, 0).UTC().Date()
	return (int64(year)*12 + int64(month) - 1) / map[string]int64{"monthly": 1, "quarterly": 3, "yearly": 12}[t.Reset]
}

// Begin replaces all usage so far by the associations' own, if they give any.
func (t *Tree) Begin() {
	if slices.ContainsFunc(t.users, func(n *Node) bool { return n.Usage > 0 }) {
		for _, n := range t.users {
			n.usage, n.early = n.Usage, n.Usage
		}
		t.settle()
	}
}

// settle fixes the usage by which factors go until the next tick.
func (t *Tree) settle() {
	for _, n := range t.nodes {
		if n.settled = n.usage; n.User == "" {
			n.early = 0
		}
	}
	for _, n := range slices.Backward(t.nodes[1:]) {
		n.Above.settled, n.Above.early = n.Above.settled+n.settled, n.Above.early+n.early
	}
	t.ranked = false
}
