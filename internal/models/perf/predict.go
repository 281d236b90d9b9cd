package perf

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/internal/models/perf/internal/step"
	"dryrack.example/dryrack/models"
)

// Rate is samples a second over all GPUs, with the range that should hold a measurement nine times in ten.
type Rate struct{ Mid, Low, High float64 }

// Rate returns the job's speed alone. The range allows for how much each quantity differs between measured systems.
func (p *Plan) Rate() Rate {
	doubts := step.Factors{
		step.Straggle: 0.6, step.Inside: 0.6, step.Between: 0.6, step.Traffic: 0.15, step.Hop: 1, step.Tail: 0.5,
		step.Crowd: 3, step.Decode: 0.4, step.Contend: 0.7, step.Fetch: 0.7,
	}
	_, doubts[step.Compute] = p.Job.Model.Basis(p.slowest, p.Job.Batch, p.Job.Precision)
	var root [step.Quantities]step.Factors
	for q, doubt := range doubts {
		root[q][q] = doubt
	}
	short, long := p.terms.Range(&step.Factors{}, &root, 0)
	mid := p.Samples / p.Step.Seconds()
	return Rate{mid, min(p.Samples/long, mid), p.Samples / short}
}

// Best returns the job's plan on the best placement of so many GPUs in the empty cluster. It tries the fullest nodes of
// each GPU type, on the fewest leaves, and mixes types only if none has enough. accepts may be nil, or limit the GPUs.
// It visits every node, so keep its result.
func (m *Machine) Best(job Job, gpus int, accepts func(node int, gpu *models.GPUType) bool) (*Plan, []Part, error) {
	job, err := job.Resolved()
	if err != nil {
		return nil, nil, err
	}
	all, have, err := m.candidates(&job, accepts)
	if gpus < 1 || have < gpus {
		return nil, nil, cmp.Or(err, fmt.Errorf("cannot place %d GPUs: cluster %s has %d for this job", gpus, m.cluster.Name, have))
	}
	var best *Plan
	var bestParts []Part
	try := func(from []Part) {
		if parts := take(from, gpus); parts != nil {
			if plan, _ := m.Plan(job, parts); best == nil || plan.Step.Seconds() < best.Step.Seconds() { // candidates fit
				best, bestParts = plan, parts
			}
		}
	}
	for _, t := range m.cluster.GPUTypes() {
		try(slices.DeleteFunc(slices.Clone(all), func(p Part) bool { return m.gpu(p).Name != t.Name }))
	}
	if best == nil {
		try(all)
	}
	return best, bestParts, nil
}

func (m *Machine) gpu(p Part) *models.GPUType { return m.cluster.Nodes[p.Node].GPUs[p.Group].Type }

// candidates lists the GPUs that could train job, the fastest and the fullest first. tooSmall says why some could not.
func (m *Machine) candidates(job *Job, accepts func(int, *models.GPUType) bool) (all []Part, gpus int, tooSmall error) {
	type pool struct {
		leaf int
		gpu  string
	}
	poolOf := func(p Part) pool { return pool{m.nodes[p.Node].leaf, m.gpu(p).Name} }
	alone, sizes := map[*models.GPUType]float64{}, map[pool]int{}
	for i := range m.cluster.Nodes {
		for group, g := range m.cluster.Nodes[i].GPUs {
			if accepts != nil && !accepts(i, g.Type) {
				continue
			}
			if _, known := alone[g.Type]; !known {
				alone[g.Type] = job.Model.Alone(g.Type, job.Batch, job.Precision)
				if err := job.Model.CheckFits(g.Type, job.Batch, job.Precision); err != nil {
					alone[g.Type], tooSmall = math.Inf(1), err
				}
			}
			if !math.IsInf(alone[g.Type], 1) {
				all, gpus = append(all, Part{Node: i, Group: group, GPUs: g.Count}), gpus+g.Count
				sizes[poolOf(all[len(all)-1])] += g.Count
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Part) int {
		return cmp.Or(cmp.Compare(alone[m.gpu(a)], alone[m.gpu(b)]), b.GPUs-a.GPUs, sizes[poolOf(b)]-sizes[poolOf(a)], poolOf(a).leaf-poolOf(b).leaf)
	})
	return all, gpus, tooSmall
}

// take returns the first so many GPUs, or nil if there are too few. Like nodes get even shares,
// since the node with the fewest GPUs has the fewest adapters.
func take(from []Part, gpus int) []Part {
	for i, part := range from {
		if gpus -= part.GPUs; gpus <= 0 {
			parts := slices.Clone(from[:i+1])
			for k := i; gpus < 0; gpus++ {
				if parts[k].GPUs--; k > 0 && from[k-1].GPUs == part.GPUs {
					k--
				} else {
					k = i
				}
			}
			return parts
		}
	}
	return nil
}
