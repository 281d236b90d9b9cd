package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

func TestASuspendedJobGoesOnWhereItWas(t *testing.T) {
	launched := []sim.Leg{{Time: 20 * time.Second}, {Rate: 0.5}}
	for name, c := range map[string]struct {
		legs     []sim.Leg
		at, want float64
		moves    bool
	}{
		"in its launch":        {launched, 5, 20 + 200 + 1000, false},
		"in its work":          {launched, 60, 20 + 200 + 1000, false},
		"at its recorded pace": {nil, 60, 100 + 1000, false},
		"on another node":      {launched, 60, 20 + 200 + 1000 + 7 + 20, true},
	} {
		var job *sim.Job
		policy := schedule(func(cluster *sim.Cluster) {
			on := sim.Allocation{{Resources: models.Resources{GPUs: models.GPU}}}
			switch cluster.Now() {
			case 0:
				job = cluster.Arrived()[0]
				cluster.Start(job, on)
				cluster.WakeAt(moment(c.at))
			case moment(c.at):
				cluster.Suspend(job)
				cluster.WakeAt(moment(c.at + 1000))
			case moment(c.at + 1000):
				if c.moves {
					on[0].Node = 1
				}
				cluster.Start(job, on)
			}
		})
		got := paced(t, policy, sim.Pace{Pacer: scripted{"a": c.legs}, RestartCost: 7 * time.Second}, gpuJob("a", 0, 100, models.GPU))
		assert.Equal(t, moment(c.want), got[0].End, name)
	}
}
