package effects

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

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
