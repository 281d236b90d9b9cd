package effects

import (
	"context"
	"math"
	"time"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// pacer is the sim.Pacer of one run.
type pacer struct {
	*Settings
	trainer
	balancing
	profiles sim.Pacer
	best     map[*models.Job]*expectation
	// only holds, for each cause, the split that is all of it.
	only  []sim.Costs
	nodes []int
	// err is the first job that could not be modelled. The run ends with it when the next job does.
	err error
}

func newPacer(ctx context.Context, s *Settings, seed uint64) *pacer {
	p := &pacer{Settings: s, trainer: newTrainer(), balancing: newBalancing(ctx, seed), best: map[*models.Job]*expectation{}}
	if s.Profiles != nil && s.Modelled.Has(Network|Storage) {
		p.profiles = s.Profiles()
	}
	for cause := range sim.NewCosts() {
		p.only = append(p.only, sim.NewCosts())
		p.only[cause][cause] = 1
	}
	return p
}

// kind is what sets a job's speed.
type kind uint8

const (
	recorded kind = iota
	profiled
	trained
	iterative
)

// String is the kind's name in effects.csv.
func (k kind) String() string { return [...]string{"", "profile", "model", "task"}[k] }

func (p *pacer) kindOf(j *models.Job) kind {
	switch t := j.Training; {
	case t == nil || j.GPUs == 0:
	case t.Model == "" && t.Input > 0:
		return iterative
	case t.Model == "":
	case p.IsProfile(t.Model):
		if p.profiles != nil {
			return profiled
		}
	case p.Modelled.Has(Network | Storage):
		return trained
	}
	return recorded
}

// Refusal implements sim.Pacer.
func (p *pacer) Refusal(j *models.Job) string {
	switch p.kindOf(j) {
	case profiled:
		return p.profiles.Refusal(j)
	case trained:
		_, refusal := p.GPUTypesFor(j)
		return refusal
	default:
		return ""
	}
}

// Legs implements sim.Pacer.
func (p *pacer) Legs(legs []sim.Leg, s *sim.Stint) []sim.Leg {
	kind, on, slowdown := p.kindOf(s.Job), p.on(s.Job), 1.0
	if kind == profiled { // a profile's times were measured whole, and its policies bring their own cost of a restart
		return p.profiles.Legs(legs, s)
	}
	from := len(legs)
	if on.Has(Launch) {
		legs, slowdown = p.launch(legs, s, on)
	}
	var startUp time.Duration
	for _, leg := range legs[from:] {
		startUp += leg.Time
	}
	switch kind {
	case trained:
		legs = p.train(legs, s, slowdown)
	case iterative:
		legs = p.iterate(p.fetch(legs, s), s, slowdown)
	}
	if len(legs) > from && legs[len(legs)-1].Rate == 0 || len(legs) == from && slowdown != 1 {
		leg := sim.Leg{Rate: s.Linear() / slowdown, Split: sim.NewCosts()}
		leg.Split[sim.Computing], leg.Split[sim.Launch] = 1/slowdown, 1-1/slowdown
		legs = append(legs, leg)
	}
	if !s.Resumed && (startUp > 0 || slowdown != 1) {
		p.expectLaunch(s.Job, kind, startUp, slowdown)
	}
	return legs
}

// Speed implements sim.Pacer.
func (p *pacer) Speed(s *sim.Stint) float64 {
	switch kind := p.kindOf(s.Job); {
	case kind == profiled:
		return p.profiles.Speed(s)
	case kind == trained:
		return p.trainingSpeed(s)
	case kind == iterative && p.Balancer != nil:
		if best, here, ok := p.paces(s); ok {
			return float64(best.Steady) / float64(here.Steady)
		}
	}
	return 0
}

// launch appends what the launch mode adds to a recorded time, which is taken to have had a bare start in it.
func (p *pacer) launch(legs []sim.Leg, s *sim.Stint, on Set) (_ []sim.Leg, slowdown float64) {
	p.nodes = s.Allocation.AppendNodes(p.nodes[:0])
	wait, image, slowdown := p.Machine.Start(p.Job.Launch, p.nodes)
	cause := sim.Restart
	if !s.Resumed {
		wait, cause = wait-p.Machine.BareStart(), sim.Launch
	}
	if wait > 0 {
		legs = append(legs, sim.Leg{Time: wait, Split: p.only[cause]})
	}
	if !on.Has(Storage) {
		image.Loads = nil
	}
	return p.burst(legs, image, cause), slowdown
}

// burst appends a leg that only reads or writes.
func (p *pacer) burst(legs []sim.Leg, b perf.Burst, cause sim.Cause) []sim.Leg {
	if b.Seconds == 0 {
		return legs
	}
	leg := sim.Leg{Time: span(b.Seconds), Split: p.only[cause]}
	for _, load := range b.Loads {
		leg.Storage = append(leg.Storage, sim.Use{Resource: int(load.Resource), Amount: load.Use / leg.Time.Seconds()})
	}
	return append(legs, leg)
}

// span rounds seconds up to a millisecond, and stops at the longest duration.
func span(seconds float64) time.Duration {
	return time.Duration(min(math.Ceil(seconds*1000), float64(models.Unlimited/time.Millisecond-1))) * time.Millisecond
}

// expectation is where a job's time would go on its best placement, for so much of its work.
type expectation struct {
	seconds sim.Costs
	work    float64
	// launch is what the launch mode would add there.
	launch float64
}

func (p *pacer) expectLaunch(j *models.Job, k kind, startUp time.Duration, slowdown float64) {
	if p.best[j] == nil {
		p.expect(j, math.Inf(1), 1, p.only[sim.Computing])
	}
	x := p.best[j]
	slowed := sum(x.seconds)
	if k == trained {
		slowed = x.seconds[sim.Computing]
	}
	x.launch = startUp.Seconds() + (slowdown-1)*slowed
}

// expect books a stretch of the job on its best placement, at that rate and as far as the job lasts.
func (p *pacer) expect(j *models.Job, seconds, rate float64, split sim.Costs) {
	if p.best[j] == nil {
		p.best[j] = &expectation{seconds: sim.NewCosts()}
	}
	x := p.best[j]
	seconds = max(min(seconds, (j.Duration.Seconds()-x.work)/rate), 0)
	x.work += seconds * rate
	for cause, share := range split {
		x.seconds[cause] += seconds * share
	}
}
