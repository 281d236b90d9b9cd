//go:build unix

package main_test

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// researchRun reads, runs and writes as the command does.
func researchRun(b *testing.B, s experiments.Scenario) work {
	return func() (int, error) {
		e, err := experiments.Prepare(s, policies.Builtin())
		if err != nil {
			return 0, err
		}
		defer e.Close()
		_, err = e.Run(b.Context(), experiments.Output{Folder: b.TempDir()})
		return 1, err
	}
}

// BenchmarkTiresias wants a hundredth of the CPU time of the authors' simulator on Venus in its virtual clusters.
// That took 23.9 s where gzip on the Philly trace took 0.122 s. It only counts GPUs, as spread does.
func BenchmarkTiresias(b *testing.B) {
	const theirs = 23.9 / 0.122
	for _, placement := range []string{"spread", "consolidate"} {
		b.Run(placement, func(b *testing.B) {
			s := experiments.Scenario{Trace: shared.Path(b, "traces/helios/venus_sept_gpu_jobs.csv"), Policy: "tiresias", Placement: placement}
			s.QuotaFile, s.QuotaDate = shared.Path(b, "traces/helios/venus_cluster_gpu_number.csv"), "2020-09-15"
			var seconds, factors []float64
			for b.Loop() {
				for range 5 {
					gzip := exec.Command("gzip", "-6", "-c", shared.Path(b, "traces/philly/philly.csv"))
					require.NoError(b, gzip.Run())
					ours := cost(b, researchRun(b, s))
					seconds = append(seconds, ours/1e9)
					factors = append(factors, theirs*float64(gzip.ProcessState.UserTime()+gzip.ProcessState.SystemTime())/ours)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(seconds), "CPU-s")
			if b.ReportMetric(median(factors), "times-faster"); median(factors) < 100 {
				b.Errorf("MISSED: %.0f times as fast, and the target is 100", median(factors))
			}
		})
	}
}

// BenchmarkOverload submits jobs at once, and wants each of 100,000 to cost at most twice what each of 25,000 does.
// Quadratic time would make that four times.
func BenchmarkOverload(b *testing.B) {
	for _, name := range []string{"sjf", "srsf", "tiresias", "gittins", "qssf", "themis", "gavel", "pollux", "drf"} {
		b.Run(name, func(b *testing.B) {
			var few, many float64
			for b.Loop() {
				few, many = cost(b, overload(name, 25_000)), cost(b, overload(name, 100_000))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(many*100_000/1e9, "CPU-s")
			if b.ReportMetric(many/few, "ratio"); many/few > 2 {
				b.Errorf("MISSED: the ratio is %.2f, and the target 2", many/few)
			}
		})
	}
}

func overload(name string, jobs int) work {
	c, r := simtest.Case{Cluster: models.Grid(48, 8), Jobs: make([]models.Job, jobs)}, rng.Stream(1, "overload")
	for i := range c.Jobs {
		j := &c.Jobs[i]
		j.ID, j.User, j.Submit = fmt.Sprint(i), fmt.Sprint(r.IntN(jobs/10)), models.Time(i)*models.Time(time.Millisecond)
		j.GPUs, j.Duration = models.GPU<<(r.IntN(3)*r.IntN(3)), time.Duration(1+r.IntN(100)*r.IntN(100))*time.Second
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
