package sim_test

import (
	"io"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
)

const meanService = 100.0

type poisson struct {
	random  *rand.Rand
	gap     float64
	service func(r *rand.Rand) float64
	left    int
	now     models.Time
}

func (p *poisson) Next() (*models.Job, error) {
	if p.left--; p.left < 0 {
		return nil, io.EOF
	}
	p.now = p.now.Add(time.Duration(p.random.ExpFloat64() * p.gap * 1e9))
	j := &models.Job{Submit: p.now, Duration: 1 + time.Duration(p.service(p.random)*meanService*1e9)}
	j.GPUs = models.GPU
	return j, nil
}

// erlangC is the mean wait of M/M/c.
func erlangC(servers int, load float64) float64 {
	offered, blocked := load*float64(servers), 1.0
	for k := 1; k <= servers; k++ {
		blocked = offered * blocked / (float64(k) + offered*blocked)
	}
	return blocked / (1 - load*(1-blocked)) * meanService / (float64(servers) - offered)
}

// pollaczekKhinchine is the mean wait of M/G/1, for a service time with that squared coefficient of variation.
func pollaczekKhinchine(load, variation float64) float64 {
	return load / (1 - load) * meanService * (1 + variation) / 2
}

func TestMeanWaitsAgreeWithQueueingFormulas(t *testing.T) {
	const jobs = 1_000_000
	exponential := (*rand.Rand).ExpFloat64
	for name, q := range map[string]struct {
		nodes, gpus int
		load, want  float64
		service     func(*rand.Rand) float64
	}{
		"M-M-1":          {1, 1, 0.7, erlangC(1, 0.7), exponential},
		"M-M-4":          {1, 4, 0.7, erlangC(4, 0.7), exponential},
		"M-M-16":         {2, 8, 0.8, erlangC(16, 0.8), exponential},
		"M-D-1":          {1, 1, 0.7, pollaczekKhinchine(0.7, 0), func(*rand.Rand) float64 { return 1 }},
		"M-uniform-1":    {1, 1, 0.7, pollaczekKhinchine(0.7, 1.0/3), func(r *rand.Rand) float64 { return 2 * r.Float64() }},
		"M-log-normal-1": {1, 1, 0.6, pollaczekKhinchine(0.6, math.E-1), func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64() - 0.5) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			waited := 0.0
			require.NoError(t, sim.Run(t.Context(), sim.Config{
				Cluster: models.Grid(q.nodes, q.gpus), Policy: classic.FCFS{}, Placement: place.Consolidate{},
				Observer: sim.Observer{Done: func(o *sim.Outcome) error {
					waited += o.Periods[0].Start.Sub(o.Job.Submit).Seconds()
					return nil
				}},
			}, &poisson{random: rng.Stream(1, name), gap: meanService / q.load / float64(q.nodes*q.gpus), service: q.service, left: jobs}))
			t.Logf("simulated %.2f s, formula %.2f s: %+.1f%%", waited/jobs, q.want, 100*(waited/jobs/q.want-1))
			assert.InEpsilon(t, q.want, waited/jobs, 0.04)
		})
	}
}
