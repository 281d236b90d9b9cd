package sim_test

import (
	"cmp"
	"fmt"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// ShortestLimit starts whatever fits, shortest time limit first.
type ShortestLimit struct{}

func (ShortestLimit) Compare(a, b *sim.Job) int { return cmp.Compare(a.Limit(), b.Limit()) }

func (ShortestLimit) Schedule(c *sim.Cluster) {
	for j := range c.Pending() {
		c.TryStart(j)
	}
}

func ExamplePolicy() {
	node := models.Request{Resources: models.Resources{GPUs: 8 * models.GPU}}
	outcomes, err := simtest.Case{Cluster: models.Grid(1, 8), Jobs: []models.Job{
		{ID: "long", Request: node, Duration: time.Hour, Limit: 2 * time.Hour},
		{ID: "short", Request: node, Duration: time.Minute, Limit: 5 * time.Minute},
	}}.Replay(sim.Config{Policy: ShortestLimit{}, Placement: place.Consolidate{}})
	if err != nil {
		fmt.Println(err)
	}
	for _, o := range outcomes {
		fmt.Println(o.Job.ID, "starts at", o.Periods[0].Start, o.Waits)
	}
	// Output:
	// long starts at 60 s [{Resources 1m0s}]
	// short starts at 0 s []
}
