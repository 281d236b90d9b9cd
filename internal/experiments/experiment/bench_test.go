package experiment_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// BenchmarkRun is for profiling, and gives the compiler its profile; make bench checks the targets.
func BenchmarkRun(b *testing.B) {
	kth, philly := shared.Path(b, "traces/swf/KTH-SP2.swf"), shared.Path(b, "traces/philly/philly.csv")
	venus, quotas := shared.Path(b, "traces/helios/venus_sept_gpu_jobs.csv"), shared.Path(b, "traces/helios/venus_cluster_gpu_number.csv")
	requested := traces.Options{SWFSize: "requested"}
	for name, s := range map[string]scenario.Scenario{
		"kth-easy":         {Trace: kth, Policy: "easy", Options: requested},
		"kth-conservative": {Trace: kth, Policy: "conservative", Options: requested},
		"philly-easy":      {Trace: philly, Policy: "easy"},
		"philly-slurm":     {Trace: philly, Policy: "slurm"},
		"venus-fifo":       {Trace: venus, Policy: "fcfs", QuotaFile: quotas},
		"venus-tiresias":   {Trace: venus, Policy: "tiresias", QuotaFile: quotas, Placement: "spread"},
	} {
		b.Run(name, func(b *testing.B) {
			s.Seed = 1
			for b.Loop() {
				e, err := experiment.Prepare(s, policies.Builtin())
				require.NoError(b, err)
				_, err = e.Run(b.Context(), experiment.Output{Folder: b.TempDir()})
				require.NoError(b, err)
				e.Close()
			}
		})
	}
}

// BenchmarkLargeSite is a tenth of make bench's generated cases.
func BenchmarkLargeSite(b *testing.B) {
	for name, days := range map[string]float64{"year": 36.5, "month": 0} {
		b.Run(name, func(b *testing.B) {
			s := scenario.Scenario{Cluster: "../../../bench/testdata/slurm.conf", Generate: synth.Options{Jobs: 50_000, Days: days}, Seed: 1}
			for b.Loop() {
				e, err := experiment.Prepare(s, policies.Builtin())
				require.NoError(b, err)
				_, err = e.Run(b.Context(), experiment.Output{Folder: b.TempDir()})
				require.NoError(b, err)
			}
		})
	}
}
