package measure

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

func measured(t *testing.T, c simtest.Case, spec string) (results.Summary, []sim.Outcome) {
	policy, _, err := policies.New(spec, policies.Builtin())
	require.NoError(t, err)
	collector := New(c.Cluster, len(c.Jobs), Window{First: c.Jobs[0].Submit, Last: c.Jobs[len(c.Jobs)-1].Submit})
	outcomes, err := c.Replay(sim.Config{Policy: policy, Placement: place.Consolidate{}, Observer: sim.Observer{NodeChanged: collector.NodeChanged()}})
	require.NoError(t, err)
	for i := range outcomes {
		collector.Add(&outcomes[i])
	}
	return collector.Summary(), outcomes
}

func TestFairnessAndLossByHand(t *testing.T) {
	const second = models.Time(time.Second)
	job := func(id string, gpus models.GPUs, run time.Duration, deadline models.Time) models.Job {
		j := models.Job{ID: id, Duration: run * time.Second, Training: &models.Training{Deadline: deadline * second}}
		j.GPUs = gpus * models.GPU
		return j
	}
	// The jobs run 0-30, 30-40 and, after a hold until 35, 40-50. Three are present until 30.
	c := simtest.Case{Cluster: models.Grid(1, 2), Jobs: []models.Job{job("a", 1, 30, 30), job("b", 2, 10, 39), job("c", 1, 10, 0)}}
	c.Jobs[2].Options = &models.Options{Begin: 35 * second}
	s, _ := measured(t, c, "fcfs")
	assert.InDelta(t, 50/(10*1*(120./50)/2), float64(s.MaxRho), 1e-9)
	assert.InDelta(t, (30/(30*1*3./2)+40/(10*2*(110./40)/2)+50./12)/3, float64(s.MeanRho), 1e-9)
	assert.EqualValues(t, 2./3, s.UnfairShare)
	assert.EqualValues(t, 70./3, s.MeanQueueing)
	assert.EqualValues(t, 35./3, s.MeanWaitFromEligible)
	assert.Equal(t, map[string]results.Figure{"Resources": 0.3}, s.LossByReason)
	assert.Equal(t, [2]float64{2, 0.5}, [2]float64{float64(s.Deadlines), float64(s.DeadlinesMet)})
}

// The twin looks at every job in every half second.
func TestFairnessAndLossAgainstANaiveTwin(t *testing.T) {
	const tick = 500 * time.Millisecond
	for seed := range uint64(30) {
		c := simtest.Random(seed)
		for i := range c.Jobs {
			j := &c.Jobs[i]
			j.Submit, j.Duration, j.Limit = j.Submit/models.Time(time.Minute)*models.Time(tick), (1+j.Duration/time.Second%40)*tick, 0
		}
		s, outcomes := measured(t, c, []string{"fcfs", "srsf"}[seed%2])
		has, lost, presence := c.Cluster.Resources(), 0.0, make([]float64, len(outcomes))
		for now, active := models.Time(0), 1.0; active > 0 || now <= c.Jobs[len(c.Jobs)-1].Submit; now = now.Add(tick) {
			idle, running := has.GPUs, 0.0
			var present []int
			for i, o := range outcomes {
				if o.Job.Submit <= now && now < o.End {
					present = append(present, i)
				}
				for _, p := range o.Periods {
					if p.Start <= now && now < p.End {
						idle, running = idle-p.Allocation.GPUs(), running+1
					}
				}
			}
			if active = float64(len(present)); active > running {
				lost += float64(idle) * tick.Seconds()
			}
			for _, i := range present {
				presence[i] += active * tick.Seconds()
			}
		}
		most := 0.0
		for i, o := range outcomes {
			share, jct := float64(o.Job.GPUs)/float64(has.GPUs), o.End.Sub(o.Job.Submit).Seconds()
			if o.Job.GPUs == 0 {
				share = float64(o.Job.CPUs) / float64(has.CPUs)
			}
			if o.State != sim.Rejected {
				most = max(most, jct/(o.Job.Duration.Seconds()*max(1, share*presence[i]/jct)))
			}
		}
		if has.GPUs > 0 {
			require.InDelta(t, most, float64(s.MaxRho), 1e-6, "seed %d", seed)
			require.InDelta(t, lost/float64(has.GPUs)/float64(s.Makespan), float64(s.LossOfCapacity), 1e-9, "seed %d", seed)
		}
	}
}

func TestIdleTimeIsThinnedAndKeepsItsSum(t *testing.T) {
	var l loss
	for i := range 3 * mostMarks {
		l.change(float64(i), float64(i%2))
	}
	require.Less(t, len(l.idle), mostMarks)
	for _, m := range l.idle[len(l.idle)-3:] {
		assert.InDelta(t, m.at/2, m.sum, 0.5)
		assert.InDelta(t, 3*mostMarks, m.at, 20)
	}
}
