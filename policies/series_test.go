package policies_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// oddMemory returns a case in which hundreds of jobs wait, in a few series, and memory often decides.
func oddMemory(seed uint64) simtest.Case {
	c, r := simtest.Random(seed), rng.Stream(seed, "odd memory")
	kinds := slices.Clone(c.Jobs[:6])
	c.Jobs = nil
	for i := range 350 {
		j := kinds[r.IntN(len(kinds))]
		j.ID, j.Submit, j.Duration = fmt.Sprint(i), models.Time(i/3)*models.Time(time.Second), time.Duration(1+r.IntN(600))*time.Second
		j.Memory, j.Limit = models.Bytes(1+r.IntN(200_000))*models.MiB, j.Duration*time.Duration(1+r.IntN(4))
		if seed%4 == 3 { // each limit is the shortest yet
			j.Limit = time.Duration(1000-2*i) * time.Second
		}
		c.Jobs = append(c.Jobs, j)
	}
	return c
}

// To exclude a node that does not exist changes nothing, but puts a job in a series of its own, where it is tested alone.
func TestJobsOfOneSeriesFareAsIfEachWereTestedAlone(t *testing.T) {
	for _, spec := range []string{"easy", "fcfs", "sjf", "srsf", "tiresias:thresholds=500/3000", "themis", "pollux", "drf"} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(8) {
				c, placement := oddMemory(seed), []sim.Placement{place.Consolidate{}, place.FirstFit{}, place.Spread{}}[seed%3]
				got, err := c.Replay(sim.Config{Policy: create(t, spec), Placement: placement})
				require.NoError(t, err, "seed %d", seed)
				c = oddMemory(seed)
				for i := range c.Jobs {
					c.Jobs[i].Options = &models.Options{NodeNeeds: models.NodeNeeds{Exclude: fmt.Sprint("absent", i)}}
				}
				want, err := c.Replay(sim.Config{Policy: create(t, spec), Placement: placement})
				require.NoError(t, err, "seed %d", seed)
				require.NoError(t, simtest.Same(want, got), "seed %d", seed)
				for i := range want {
					require.Equal(t, want[i].Waits, got[i].Waits, "seed %d, job %s", seed, want[i].Job.ID)
				}
			}
		})
	}
}
