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

// BenchmarkRun is for profiling; make bench checks the targets.
func BenchmarkRun(b *testing.B) {
	for _, c := range []struct{ name, trace, policy string }{
		{"kth-easy", "swf/KTH-SP2.swf", "easy"},
		{"kth-conservative", "swf/KTH-SP2.swf", "conservative"},
		{"philly-easy", "philly/philly.csv", "easy"},
		{"philly-slurm", "philly/philly.csv", "slurm"},
		{"venus-fcfs", "helios/venus_sept_gpu_jobs.csv", "fcfs"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := scenario.Scenario{Trace: shared.Path(b, "traces/"+c.trace), Policy: c.policy, Seed: 1, Options: traces.Options{SWFSize: "requested"}}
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
