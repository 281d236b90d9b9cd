package experiment_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

func FuzzModelFiles(f *testing.F) {
	for _, seed := range fuzzing.Seeds(
		example(f, "models.yaml"),
		"models: {m: {parameters: 25M, forward: 8GFLOP, activations: 1MB, batch: 4, precision: mixed, data: {samples: 9, sample_size: 1kB, decode: 2}}}",
	) {
		f.Add(seed)
	}
	save, cluster := scratch(f, "models.yaml"), models.Grid(2, 2)
	f.Fuzz(func(t *testing.T, text string) {
		catalog, err := experiment.LoadModels(cluster, save(t, text))
		if err != nil {
			return
		}
		for _, m := range catalog[len(perf.Builtin()):] {
			require.True(t, m.Parameters > 0 && m.Forward > 0 && m.Activations > 0 && m.Data.Samples > 0 && m.Data.SampleSize > 0, "%+v", m)
			if p, err := experiment.Predict(cluster, perf.Job{Model: m}, "", []int{4}); err == nil {
				s := p.Points[0]
				require.True(t, 0 < s.Low && s.Low <= s.Rate && s.Rate <= s.High, "%+v", s)
				require.NoError(t, experiment.WriteJSON(io.Discard, p))
			}
		}
	})
}

// FuzzTrainingTables fits a table of runs, and predicts the same.
func FuzzTrainingTables(f *testing.F) {
	for _, seed := range fuzzing.Seeds(
		example(f, "runs.csv"),
		"gpu;model;batch_per_gpu;gpus;nodes;images_per_s;sync;note\nK80;net;32;4;2;1.234,5;ps;2 parameter servers\n",
	) {
		f.Add(seed)
	}
	save := scratch(f, "runs.csv")
	f.Fuzz(func(t *testing.T, text string) {
		path := save(t, text)
		p, err := experiment.PredictFit(path, path, "", perf.Builtin())
		if err != nil {
			return
		}
		for _, s := range p.Points {
			require.True(t, 0 < s.Low && s.Low <= s.Rate && s.Rate <= s.High && s.Nodes <= s.GPUs, "%+v", s)
		}
		require.NoError(t, experiment.WriteJSON(io.Discard, p))
	})
}

func FuzzTaskFiles(f *testing.F) {
	for _, seed := range fuzzing.Seeds(
		"iterations: 2\ninput: 8MiB\nflops_per_byte: 200\nkernels: 2\nintermediate: 0.5\ncarried: 1\nstate: 1MiB\nskew: 0.3\nreceived_by: n01\nrecord: 1MiB\n",
		"iterations: 1\nflops_per_byte: 4\ntasks:\n- {name: a, input: 1MB, arrival: 1s, count: 2, every: 2s}\n- {input: 3kB, host_memory: pageable, multiprocessors: 4}\n",
	) {
		f.Add(seed)
	}
	save, cluster := scratch(f, "task.yaml"), models.Grid(2, 2)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		r, err := balance.Run(ctx, save(t, text), balance.Setup{Cluster: cluster})
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		require.GreaterOrEqual(t, r.Makespan*1.001+1e-6, r.LowerBound)
		require.NoError(t, experiment.WriteJSON(io.Discard, r))
	})
}
