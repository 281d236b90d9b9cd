package sim

import (
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/share"
	"dryrack.example/dryrack/sim/internal/timers"
)

// pacing is what jobs with a pace share. A plain replay never touches it.
type pacing struct {
	// on says that the run has a Pace.
	on    bool
	links share.Network[*Job]
	// loads are what is really carried. The solver's count what a job would use if its other flow let it.
	loads   []float64
	changes []CapacityChange
	turns   timers.Heap[*Job]
	// stirred are the jobs whose timers must be set anew before the instant is over.
	stirred []*Job
	tenants map[gpuSlot][]*Job

	restart Costs
	stint   Stint
	legs    []Leg
	uses    []share.Use
}

// flow is one of a leg's two. Its rate is in the unit of its largest use, and limit is that use.
type flow struct {
	share.Flow[*Job]
	limit float64
}

type gpuSlot struct{ node, group, slot int }

func newPacing(p *Pace) pacing {
	g := pacing{
		on:    p.Pacer != nil || p.RestartCost > 0 || p.Crowding != nil || p.Failures != nil || p.Checkpoint+p.Recovery > 0,
		loads: make([]float64, len(p.Capacities)), changes: p.Changes,
	}
	for _, capacity := range p.Capacities {
		g.links.AddLink(capacity)
	}
	return g
}

func (g *pacing) restarting() Costs {
	if g.restart == nil {
		g.restart = NewCosts()
		g.restart[Restart] = 1
	}
	return g.restart
}

// nextPace returns when a job's rate next changes by itself.
func (c *Cluster) nextPace() models.Time {
	next := c.pacing.turns.Next()
	if changes := c.pacing.changes; len(changes) > 0 && len(c.running) > 0 {
		next = min(next, changes[0].At)
	}
	return next
}

// enterLeg puts the settled job j on the links of its present leg.
func (c *Cluster) enterLeg(j *Job) {
	g, p := &c.pacing, j.pace
	if p.leg > 0 {
		c.carry(&p.legs[p.leg-1], -p.speed())
	}
	leg := &p.legs[p.leg]
	for i, uses := range [...][]Use{leg.Network, leg.Storage} {
		f := &p.flows[i]
		f.limit, g.uses = 0, g.uses[:0]
		for _, u := range uses {
			f.limit = max(f.limit, u.Amount)
		}
		if f.limit == 0 {
			g.links.Remove(&f.Flow)
			continue
		}
		for _, u := range uses {
			g.uses = append(g.uses, share.Use{Link: share.Link(u.Resource), Weight: u.Amount / f.limit})
		}
		g.links.Add(&f.Flow, f.limit, g.uses)
	}
	c.carry(leg, p.speed())
	c.stir(j)
}

func (c *Cluster) leaveLeg(j *Job) {
	p := j.pace
	c.carry(&p.legs[p.leg], -p.speed())
	c.pacing.links.Remove(&p.flows[0].Flow)
	c.pacing.links.Remove(&p.flows[1].Flow)
}

// carry adds so much of a leg's uses to the loads.
func (c *Cluster) carry(leg *Leg, times float64) {
	if c.observer.Loaded == nil || times == 0 {
		return
	}
	for _, uses := range [...][]Use{leg.Network, leg.Storage} {
		for _, u := range uses {
			c.pacing.loads[u.Resource] += times * u.Amount
			c.observer.Loaded(c.now, u.Resource, max(c.pacing.loads[u.Resource], 0))
		}
	}
}

func (c *Cluster) stir(j *Job) {
	if p := j.pace; !p.stirred {
		p.stirred, c.pacing.stirred = true, append(c.pacing.stirred, j)
	}
}

// moveTenant files j under the GPUs that it shares (change +1), or takes it out (-1), and stirs its neighbours.
func (c *Cluster) moveTenant(j *Job, change int) {
	g := &c.pacing
	for _, s := range j.allocation {
		if s.GPUs.Fraction() == 0 {
			continue
		}
		if g.tenants == nil {
			g.tenants = map[gpuSlot][]*Job{}
		}
		key := gpuSlot{s.Node, s.Group, s.Slot}
		if g.tenants[key] = slices.DeleteFunc(g.tenants[key], func(o *Job) bool { return o == j }); change > 0 {
			g.tenants[key] = append(g.tenants[key], j)
		}
		for _, other := range g.tenants[key] {
			c.stir(other)
		}
	}
}

// crowding returns the factor by which the others on j's GPUs slow it.
func (c *Cluster) crowding(j *Job) float64 {
	worst := 0.0
	for i := 0; c.config.Pace.Crowding != nil && i < len(j.allocation); i++ {
		if s := &j.allocation[i]; s.GPUs.Fraction() != 0 {
			others := c.free.used(c.free.layout.firstBank[s.Node]+s.Group, s.Slot) - s.GPUs
			worst = max(worst, c.config.Pace.Crowding(j.spec, c.config.Cluster.Nodes[s.Node].GPUs[s.Group].Type)*others.Float())
		}
	}
	return 1 / (1 + worst)
}

// contend ends an instant: it shares out the links, and sets the timers of the jobs whose rate has changed.
func (c *Cluster) contend() {
	g := &c.pacing
	for ; len(g.changes) > 0 && g.changes[0].At <= c.now; g.changes = g.changes[1:] {
		g.links.SetCapacity(share.Link(g.changes[0].Resource), g.changes[0].Capacity)
	}
	for _, f := range g.links.Solve() {
		c.stir(f.Owner)
	}
	for _, j := range g.stirred {
		if j.life == nil || j.pace == nil { // it has ended since
			continue
		}
		p := j.pace
		if p.stirred = false; !p.running() {
			continue
		}
		p.settle(c.now)
		before := p.speed()
		p.shared, p.crowded = 1, c.crowding(j)
		for i := range p.flows {
			if f := &p.flows[i]; f.limit > 0 && f.Rate() < p.shared*f.limit*(1-1e-9) {
				p.shared, p.blame = f.Rate()/f.limit, SharedNetwork+Cause(i)
			}
		}
		c.carry(&p.legs[p.leg], p.speed()-before)
		c.plan(j)
	}
	g.stirred = g.stirred[:0]
}
