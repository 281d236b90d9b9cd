package effects

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// trainer holds what is worked out once for the jobs that name a model.
type trainer struct {
	baselines map[baselineKey]*baseline
	parts     []perf.Part
}

func newTrainer() trainer { return trainer{baselines: map[baselineKey]*baseline{}} }

func (s *Settings) perfJob(j *models.Job) (perf.Job, error) {
	model, err := s.Catalog.Find(j.Training.Model)
	if err != nil {
		return perf.Job{}, err
	}
	return perf.Job{Model: model, Batch: j.Training.Batch, Sync: s.Job.Sync, Data: s.Job.Data, Exclusive: j.Options != nil && j.Options.Exclusive}.Resolved()
}

// GPUTypesFor returns the types that j accepts and whose memory holds its batch, as for Request.GPUType. If there are none it says why.
func (s *Settings) GPUTypesFor(j *models.Job) (types, refusal string) {
	key := fitKey{j.Training.Model, j.GPUType, j.Training.Batch}
	if known, ok := s.fits.Load(key); ok {
		return known.([2]string)[0], known.([2]string)[1]
	}
	var fit []string
	job, err := s.perfJob(j)
	for _, t := range s.Cluster.GPUTypesNamed(j.GPUType) {
		if job.Model == nil {
			break
		}
		tooSmall := job.Model.CheckFits(t, job.Batch, job.Precision)
		if err = cmp.Or(tooSmall, err); tooSmall == nil {
			fit = append(fit, t.Name)
		}
	}
	if types = j.GPUType; err != nil && len(fit) == 0 {
		refusal = err.Error()
	} else if err != nil {
		types = strings.Join(fit, "|")
	}
	s.fits.Store(key, [2]string{types, refusal})
	return types, refusal
}

type fitKey struct {
	model, types string
	batch        int
}

// whole counts a part of a GPU as one, on which the job runs more or less of the time.
func whole(gpus models.GPUs) int { return (gpus + models.GPU - 1).Whole() }

// partsOf returns the GPUs that a job works on. An exclusive one may hold more than it asked for, which stay idle.
func partsOf(parts []perf.Part, s *sim.Stint) []perf.Part {
	held := 0
	for _, share := range s.Allocation {
		if n := len(parts) - 1; n >= 0 && parts[n].Node == share.Node && parts[n].Group == share.Group {
			parts[n].GPUs += whole(share.GPUs)
		} else if share.GPUs > 0 {
			parts = append(parts, perf.Part{Node: share.Node, Group: share.Group, GPUs: whole(share.GPUs)})
		}
		held += whole(share.GPUs)
	}
	for ; s.Job.Options != nil && s.Job.Options.Exclusive && held > whole(s.Job.GPUs); held-- {
		most := 0
		for i := range parts {
			if parts[i].GPUs >= parts[most].GPUs {
				most = i
			}
		}
		parts[most].GPUs--
	}
	return parts
}

func (p *pacer) plans(job perf.Job, parts []perf.Part) (cold, warm *perf.Plan, err error) {
	if warm, err = p.Machine.Plan(job, parts); err != nil || !p.Modelled.Has(Storage) {
		return nil, warm, err
	}
	job.Cold = true
	cold, err = p.Machine.Plan(job, parts)
	return cold, warm, err
}

// step returns the seconds of a step of plan by cause. An effect that is off costs what it does on the best placement, or nothing.
func (p *pacer) step(plan, best *perf.Plan, saving, slowdown float64) sim.Costs {
	split, s := sim.NewCosts(), plan.Step
	if plan.Samples == best.Samples && s.Seconds() < best.Step.Seconds() { // a better placement than the few that were tried
		s = best.Step
	}
	if !p.Modelled.Has(Network) {
		s.Compute, s.Network, s.Input = max(s.Compute, best.Step.Compute), best.Step.Network, best.Step.Input
	}
	split[sim.Computing], split[sim.Input], split[sim.Network], split[sim.Launch] = s.Compute, s.Input, s.Network, (slowdown-1)*s.Compute
	if p.Modelled.Has(Storage) {
		split[sim.Storage] = s.Storage + saving
	}
	return split
}

// leg returns the running of plan, at a rate that is 1 where it is as fast as best.
func (p *pacer) leg(b *baseline, plan, best *perf.Plan, slowdown float64) (leg sim.Leg, step float64) {
	var checkpoint perf.Burst
	if b.saving > 0 {
		checkpoint = plan.Checkpoint()
	}
	saving := b.saving * checkpoint.Seconds
	leg.Split = p.step(plan, best, saving, slowdown)
	step = sum(leg.Split)
	leg.Rate = b.pace * sum(p.step(best, best, saving, 1)) / step * plan.Samples / best.Samples
	for cause := range leg.Split {
		leg.Split[cause] /= step
	}
	add := func(uses []sim.Use, r perf.Resource, amount float64) []sim.Use {
		if at := slices.IndexFunc(uses, func(u sim.Use) bool { return u.Resource == int(r) }); at >= 0 {
			uses[at].Amount += amount / step
			return uses
		}
		return append(uses, sim.Use{Resource: int(r), Amount: amount / step})
	}
	for _, load := range plan.Loads {
		if gradients := load.Use - load.Storage; gradients > 0 && p.Modelled.Has(Network) {
			leg.Network = append(leg.Network, sim.Use{Resource: int(load.Resource), Amount: gradients / step})
		}
		if load.Storage > 0 && p.Modelled.Has(Storage) {
			leg.Storage = append(leg.Storage, sim.Use{Resource: int(load.Resource), Amount: load.Storage / step})
		}
	}
	for _, load := range checkpoint.Loads {
		leg.Storage = add(leg.Storage, load.Resource, b.saving*load.Use)
	}
	return leg, step
}

// train appends the legs of a job that names a model. On its best placement, its recorded time goes
// to the framework's start, then to a first epoch that reads all its data, and then to the rest.
func (p *pacer) train(legs []sim.Leg, s *sim.Stint, slowdown float64) []sim.Leg {
	b, err := p.baselineOf(s)
	var cold, warm *perf.Plan
	if p.parts = partsOf(p.parts[:0], s); err == nil {
		cold, warm, err = p.plans(b.job, p.parts)
	}
	if err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("job %q: %w", s.Job.ID, err))
		return legs
	}
	start, first := min(p.Machine.BareStart(), s.Job.Duration/2), p.best[s.Job] == nil
	if !p.Modelled.Has(Launch) {
		start = 0
	}
	if first {
		p.expect(s.Job, start.Seconds(), 1, p.only[sim.Launch])
	}
	if !s.Resumed && start > 0 {
		legs = append(legs, sim.Leg{Time: start, Rate: 1, Split: p.only[sim.Launch]})
	}
	if cold != nil {
		if s.Resumed && s.Done > 0 {
			legs = p.burst(legs, warm.Restore(), sim.Restart)
		}
		epoch, against := b.cold.EpochSteps(), b.cold
		if s.Done > start+span(b.pace*epoch*b.cold.Step.Seconds()) {
			against = b.warm
		}
		leg, step := p.leg(b, cold, against, slowdown)
		leg.Time = span(cold.EpochSteps() * step)
		if legs = append(legs, leg); first {
			p.expectLeg(s.Job, b, b.cold, epoch)
		}
	}
	leg, _ := p.leg(b, warm, b.warm, slowdown)
	if first {
		p.expectLeg(s.Job, b, b.warm, math.Inf(1))
	}
	return append(legs, leg)
}

func (p *pacer) expectLeg(j *models.Job, b *baseline, best *perf.Plan, steps float64) {
	saving := 0.0
	if b.saving > 0 {
		saving = b.saving * best.Checkpoint().Seconds
	}
	split := p.step(best, best, saving, 1)
	step := sum(split)
	for cause := range split {
		split[cause] /= step
	}
	p.expect(j, steps*step, b.pace, split)
}

// trainingSpeed is tiny where the job cannot run at all, since 0 would stand for its recorded pace.
func (p *pacer) trainingSpeed(s *sim.Stint) float64 {
	b, err := p.baselineOf(s)
	if err != nil {
		return 0
	}
	p.parts = partsOf(p.parts[:0], s)
	plan, err := p.Machine.Plan(b.job, p.parts)
	if err != nil {
		return math.SmallestNonzeroFloat64
	}
	leg, _ := p.leg(b, plan, b.warm, 1)
	return leg.Rate
}
