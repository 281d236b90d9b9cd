package classic_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// naiveFCFS finds the oldest job itself and asks the pool afresh.
type naiveFCFS struct{ waiting []*sim.Job }

func (p *naiveFCFS) Schedule(c *sim.Cluster) {
	for p.waiting = append(p.waiting, c.Arrived()...); len(p.waiting) > 0; p.waiting = p.waiting[1:] {
		a := c.Place(p.waiting[0].Demand(), c.Free().Clone())
		if a == nil {
			return
		}
		c.Start(p.waiting[0], a)
	}
}

// naiveEASY looks at every waiting job and rebuilds the future for each.
type naiveEASY struct{}

func (naiveEASY) Schedule(c *sim.Cluster) {
	var head *sim.Demand
	for j := range c.Pending() {
		if head == nil {
			if !c.TryStart(j) {
				head = j.Demand()
			}
			continue
		}
		a := slices.Clone(c.Place(j.Demand(), c.Free().Clone()))
		if a == nil {
			continue
		}
		then, shadow := c.Free().Clone(), models.Time(-1)
		running := c.Running()
		slices.SortFunc(running, func(a, b *sim.Job) int { return cmp.Compare(a.Due(), b.Due()) })
		for _, r := range running {
			if r.Due() == shadow || !then.Fits(head) {
				then.Give(r.Allocation())
				shadow = r.Due()
			}
		}
		with := then.Clone()
		with.Take(a)
		if j.Limit() != models.Unlimited && c.Now().Add(j.Limit()) <= shadow || with.Fits(head) {
			c.Start(j, a)
			continue
		}
		then.Take(c.Place(head, then))
		aside := c.Free().Clone()
		for node := range aside.Len() {
			aside.Intersect(then, node)
		}
		if a := c.Place(j.Demand(), aside); a != nil {
			c.Start(j, a)
		}
	}
}

// naiveConservative keeps a plain list of holds, and tries every time at which one ends.
type naiveConservative struct {
	depth int
	empty *sim.Pool
	holds []*hold
}

type hold struct {
	job   *sim.Job
	start models.Time
	place sim.Allocation
}

func (h *hold) end() models.Time { return h.start.Add(h.job.Limit()) }

func (p *naiveConservative) Schedule(c *sim.Cluster) {
	if p.empty == nil {
		p.empty = c.Free().Clone()
	}
	p.holds = slices.DeleteFunc(p.holds, func(h *hold) bool { return slices.Contains(c.Ended(), h.job) })
	for _, h := range p.holds {
		if len(c.Ended()) > 0 && h.job.State() == sim.Pending {
			p.move(c, h)
		}
	}
	booked := 0
	for j := range c.Pending() {
		at := slices.IndexFunc(p.holds, func(h *hold) bool { return h.job == j })
		if at < 0 && p.depth > 0 && booked >= p.depth {
			return
		} else if at < 0 {
			at, p.holds = len(p.holds), append(p.holds, &hold{job: j, start: models.Never})
			p.move(c, p.holds[at])
		}
		if h := p.holds[at]; h.start == c.Now() {
			c.Start(j, h.place)
		} else if booked++; h.start != models.Never {
			c.WakeAt(h.start)
		}
	}
}

func (p *naiveConservative) move(c *sim.Cluster, h *hold) {
	others := slices.DeleteFunc(slices.Clone(p.holds), func(o *hold) bool { return o == h })
	times := []models.Time{c.Now()}
	for _, o := range others {
		times = append(times, max(o.start, c.Now()), o.end())
	}
	slices.Sort(times)
	times = slices.Compact(times)
	free := make([]*sim.Pool, len(times))
	for i, t := range times {
		free[i] = p.empty.Clone()
		for _, o := range others {
			if o.start <= t && t < o.end() {
				free[i].Take(o.place)
			}
		}
	}
	for i := 0; i < len(times) && times[i] < h.start; i++ {
		window := free[i].Clone()
		for k := i + 1; k < len(times) && times[k] < times[i].Add(h.job.Limit()) && window.Fits(h.job.Demand()); k++ {
			for node := range window.Len() {
				window.Intersect(free[k], node)
			}
		}
		if a := c.Place(h.job.Demand(), window); a != nil {
			h.start, h.place = times[i], slices.Clone(a)
		}
	}
}

var placements = []sim.Placement{place.Consolidate{}, place.FirstFit{}, place.Spread{}}

func TestAgreeWithNaiveTwins(t *testing.T) {
	for name, pair := range map[string]struct {
		cases uint64
		make  func() (sim.Policy, sim.Policy)
	}{
		"fcfs":         {300, func() (sim.Policy, sim.Policy) { return classic.FCFS{}, &naiveFCFS{} }},
		"easy":         {1500, func() (sim.Policy, sim.Policy) { return &classic.EASY{}, naiveEASY{} }},
		"conservative": {200, func() (sim.Policy, sim.Policy) { return &classic.Conservative{}, &naiveConservative{} }},
		"depth":        {150, func() (sim.Policy, sim.Policy) { return &classic.Conservative{Depth: 3}, &naiveConservative{depth: 3} }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range pair.cases {
				c, placement := simtest.Random(seed), placements[seed%3]
				policy, twin := pair.make()
				want, err := c.Replay(sim.Config{Policy: twin, Placement: placement})
				require.NoError(t, err, "seed %d", seed)
				got, err := c.Replay(sim.Config{Policy: policy, Placement: placement})
				require.NoError(t, err, "seed %d", seed)
				require.NoError(t, simtest.Same(want, got), "seed %d", seed)
				require.NoError(t, c.Verify(got), "seed %d", seed)
			}
		})
	}
}

func TestConformance(t *testing.T) {
	for _, placement := range placements {
		t.Run(fmt.Sprintf("%T", placement), func(t *testing.T) {
			t.Parallel()
			simtest.Conform(t, func() sim.Policy { return classic.FCFS{} }, placement)
			simtest.Conform(t, func() sim.Policy { return &classic.EASY{} }, placement)
			simtest.Conform(t, func() sim.Policy { return &classic.Conservative{} }, placement)
		})
	}
}
