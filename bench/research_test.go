//go:build unix

package main_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/policies"
)

// researchRun reads, runs and writes as the command does.
func researchRun(b *testing.B, s scenario.Scenario, folder string) work {
	return func() (int, error) {
		e, err := experiment.Prepare(s, policies.Builtin())
		if err != nil {
			return 0, err
		}
		defer e.Close()
		_, err = e.Run(b.Context(), experiment.Output{Folder: folder})
		return 1, err
	}
}

// BenchmarkTiresias wants a hundredth of the CPU time of the authors' simulator on Venus in its virtual clusters.
// That took 23.9 s where gzip on the Philly trace took 0.122 s. It only counts GPUs, as spread does.
func BenchmarkTiresias(b *testing.B) {
	const theirs = 23.9 / 0.122
	for _, placement := range []string{"spread", "consolidate"} {
		b.Run(placement, func(b *testing.B) {
			s := scenario.Scenario{Trace: shared.Path(b, "traces/helios/venus_sept_gpu_jobs.csv"), Policy: "tiresias", Placement: placement}
			s.QuotaFile, s.QuotaDate = shared.Path(b, "traces/helios/venus_cluster_gpu_number.csv"), "2020-09-15"
			var seconds, factors []float64
			for b.Loop() {
				for range 5 {
					gzip := exec.Command("gzip", "-6", "-c", shared.Path(b, "traces/philly/philly.csv"))
					require.NoError(b, gzip.Run())
					ours := cost(b, researchRun(b, s, b.TempDir()))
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

// BenchmarkPapers runs the workloads of Gavel's and Pollux's papers, and wants each within a minute of CPU time.
func BenchmarkPapers(b *testing.B) {
	gavel := scenario.Scenario{Trace: gavelWorkload(b), Cluster: "../examples/research/gavel-108.yaml"}
	pollux := scenario.Scenario{Trace: shared.Path(b, "traces/pollux/workload-realistic-6.csv"), Cluster: "16x4"}
	for _, c := range []struct {
		policy   string
		scenario scenario.Scenario
		// The jobs that are measured.
		from, to int
	}{{"pollux", pollux, 0, 0}, {"gavel", gavel, 4000, 5000}, {"gavel:types=blind", gavel, 4000, 5000}} {
		b.Run(c.policy, func(b *testing.B) {
			c.scenario.Policy = c.policy
			var seconds float64
			folder := b.TempDir()
			for b.Loop() {
				seconds = cost(b, researchRun(b, c.scenario, folder)) / 1e9
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(meanJCT(b, folder, c.from, c.to), "mean-JCT-h")
			if b.ReportMetric(seconds, "CPU-s"); seconds > 60 {
				b.Errorf("MISSED: %.0f CPU seconds, and the target is 60", seconds)
			}
		})
	}
}

// meanJCT is in hours, over the jobs with ids from from until to, or over all if to is 0.
func meanJCT(b *testing.B, folder string, from, to int) float64 {
	text, err := os.ReadFile(filepath.Join(folder, "jobs.csv"))
	require.NoError(b, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(b, err)
	var sum, jobs float64
	for _, row := range rows[1:] {
		if id, _ := strconv.Atoi(row[0]); to == 0 || id >= from && id < to {
			submit, _ := strconv.ParseFloat(row[2], 64)
			end, _ := strconv.ParseFloat(row[4], 64)
			sum, jobs = sum+end-submit, jobs+1
		}
	}
	return sum / jobs / 3600
}

// gavelWorkload writes the paper's "continuous-single" trace at 5.6 jobs an hour. It goes on for 2,000 jobs after those measured.
func gavelWorkload(b *testing.B) string {
	types := []string{"a3c,1", "cyclegan,1"}
	for i := range 5 {
		types = append(types, fmt.Sprint("resnet-18,", 16<<i), fmt.Sprint("transformer,", 16<<i), fmt.Sprint("lm,", 5<<i), fmt.Sprint("recommendation,", 512<<i))
		if i < 4 {
			types = append(types, fmt.Sprint("resnet-50,", 16<<i))
		}
	}
	text, r, now := []byte("job_id,submit,duration,gpus,model,batch\n"), rng.Stream(1, "gavel"), 0.0
	for id := range 7000 {
		exponent := 1.5 + 1.5*r.Float64()
		if now += r.ExpFloat64() * 3600 / 5.6; r.IntN(5) == 0 {
			exponent = 3 + r.Float64()
		}
		text = fmt.Appendf(text, "%d,%.0f,%.0f,1,gavel/%s\n", id, now, 60*math.Pow(10, exponent), types[r.IntN(len(types))])
	}
	path := filepath.Join(b.TempDir(), "gavel.csv")
	require.NoError(b, os.WriteFile(path, text, 0o600))
	return path
}
