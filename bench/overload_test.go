//go:build unix

package main_test

import (
	"fmt"
	"testing"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// BenchmarkOverload submits jobs at once, and wants each of 100,000 to cost at most twice what each of 25,000 does.
// Quadratic time would make that four times. With odd memory, no two jobs ask for the same.
func BenchmarkOverload(b *testing.B) {
	for _, name := range []string{
		"fcfs", "easy", "conservative:depth=20", "slurm", "locality", "sjf", "srsf", "tiresias", "gittins", "qssf", "themis", "gavel", "pollux", "drf",
	} {
		for _, memory := range []string{"even", "odd"} {
			b.Run(name+"/"+memory, func(b *testing.B) {
				var few, many float64
				for b.Loop() {
					if few == 0 { // once is long enough
						few, many = cost(b, overload(name, 25_000, memory == "odd")), cost(b, overload(name, 100_000, memory == "odd"))
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(many*100_000/1e9, "CPU-s")
				if b.ReportMetric(many/few, "ratio"); many/few > 2 {
					b.Errorf("MISSED: the ratio is %.2f, and the target 2", many/few)
				}
			})
		}
	}
}

func overload(name string, jobs int, oddMemory bool) work {
	c, r := simtest.Case{Cluster: models.Grid(48, 8), Jobs: make([]models.Job, jobs)}, rng.Stream(1, "overload")
	for i := range c.Jobs {
		j := &c.Jobs[i]
		j.ID, j.User, j.Submit = fmt.Sprint(i), fmt.Sprint(r.IntN(jobs/10)), models.Time(i)*models.Time(time.Millisecond)
		j.GPUs, j.Duration = models.GPU<<(r.IntN(3)*r.IntN(3)), time.Duration(1+r.IntN(100)*r.IntN(100))*time.Second
		if j.Limit = j.Duration * time.Duration(1+r.IntN(4)); oddMemory { // up to one and a half times a GPU's share
			j.Memory = models.Bytes(j.GPUs.Whole()) * models.Bytes(1+r.Int64N(int64(48*models.GiB)))
		}
	}
	return func() (int, error) {
		policy, _, err := policies.New(name, policies.Builtin())
		if err != nil {
			return 0, err
		}
		placement, _ := policies.NewPlacement(policies.Placements()[0])
		_, err = c.Replay(sim.Config{Policy: policy, Placement: placement})
		return jobs, err
	}
}
