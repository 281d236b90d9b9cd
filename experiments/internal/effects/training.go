package effects

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/models/perf"
	"dryrack.example/dryrack/sim"
)

// trainer holds what is worked out once for the jobs that name a model.
type trainer struct {
	baselines map[baselineKey]*baseline
	parts     []perf.Part
}

func newTrainer() trainer { return trainer{baselines: map[baselineKey]*baseline{}} }

type baselineKey struct {
	demand *sim.Demand
	model  string
	batch  int
}

// baseline is a job on its best placement, where it takes its recorded time.
type baseline struct {
	job        perf.Job
	cold, warm *perf.Plan
	// pace is its speed there over that on the cluster where its time was recorded.
	pace float64
	// saving is the share of a checkpoint that falls to each step.
	saving float64
}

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

func (p *pacer) baselineOf(s *sim.Stint) (*baseline, error) {
	const mostKept = 1 << 16
	key := baselineKey{s.Demand, s.Job.Training.Model, s.Job.Training.Batch}
	if b := p.baselines[key]; b != nil {
		return b, nil
	}
	job, err := p.perfJob(s.Job)
	if err != nil {
		return nil, err
	}
	parts, err := bestParts(p.Cluster, p.Machine, job, s.Demand.Parts(), s.Allows)
	if err != nil {
		return nil, err
	}
	b := &baseline{job: job}
	if b.cold, b.warm, err = p.plans(job, parts); err != nil {
		return nil, err
	}
	if b.pace, err = p.paceAgainstRecord(job, parts, s, b.warm); err != nil {
		return nil, err
	}
	if p.Checkpoint > 0 && p.Modelled.Has(Storage) {
		b.saving = b.pace * b.warm.Step.Seconds() / p.Checkpoint.Seconds()
	}
	if len(p.baselines) >= mostKept {
		clear(p.baselines)
	}
	p.baselines[key] = b
	return b, nil
}

// paceAgainstRecord returns the job's speed on its best placement over that on the cluster where its time was recorded.
func (p *pacer) paceAgainstRecord(job perf.Job, best []perf.Part, s *sim.Stint, now *perf.Plan) (float64, error) {
	if p.Then == nil {
		return 1, nil
	}
	asked := s.Demand.Parts()
	if s.Job.Nodes == 0 { // it would have been cut to suit that cluster's nodes
		asked = []sim.Part{{Nodes: 1}}
		for _, part := range best {
			asked[0].Each.GPUs += models.GPUs(part.GPUs) * models.GPU
		}
	}
	parts, err := bestParts(p.RecordedOn, p.Then, job, asked, func(int, int) bool { return true })
	if err != nil {
		return 0, fmt.Errorf("it cannot have run on --recorded-on: %w", err)
	}
	then, err := p.Then.Plan(job, parts)
	if err != nil {
		return 0, err
	}
	return then.Step.Seconds() / now.Step.Seconds(), nil
}

// bestParts returns the best placement for those parts of a request, on the groups of GPUs that it allows.
func bestParts(c *models.Cluster, m *perf.Machine, job perf.Job, asked []sim.Part, allows func(node, group int) bool) ([]perf.Part, error) {
	gpus, nodes := 0, 0
	for _, part := range asked {
		gpus, nodes = gpus+part.Nodes*whole(part.Each.GPUs), nodes+part.Nodes
	}
	_, best, err := m.Best(job, gpus, func(node int, gpu *models.GPUType) bool {
		return allows(node, slices.IndexFunc(c.Nodes[node].GPUs, func(g models.GPUGroup) bool { return g.Type == gpu }))
	})
	if err != nil || len(best) >= nodes {
		return best, err
	}
	// It asks for more nodes than its GPUs need.
	fastest := c.Nodes[best[0].Node].GPUs[best[0].Group].Type
	if shaped := shape(c, asked, ofType(c, fastest, allows)); shaped != nil {
		return shaped, nil
	} else if shaped = shape(c, asked, allows); shaped != nil {
		return shaped, nil
	}
	return best, nil
}

func ofType(c *models.Cluster, t *models.GPUType, allows func(node, group int) bool) func(node, group int) bool {
	return func(node, group int) bool {
		return c.Nodes[node].GPUs[group].Type.Name == t.Name && allows(node, group)
	}
}

// shape puts a request's parts on the first nodes that have GPUs which it allows, or returns nil.
func shape(c *models.Cluster, asked []sim.Part, allows func(node, group int) bool) (parts []perf.Part) {
	taken := map[int]bool{}
	for _, part := range asked {
		left := part.Nodes
		for node := 0; node < len(c.Nodes) && left > 0 && part.Each.GPUs > 0; node++ {
			for group, g := range c.Nodes[node].GPUs {
				if !taken[node] && g.Count >= whole(part.Each.GPUs) && allows(node, group) {
					parts, taken[node], left = append(parts, perf.Part{Node: node, Group: group, GPUs: whole(part.Each.GPUs)}), true, left-1
				}
			}
		}
		if left > 0 && part.Each.GPUs > 0 {
			return nil
		}
	}
	return parts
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
