package predict_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

func example(f *testing.F, name string) string {
	text, err := os.ReadFile("../../../examples/" + name)
	require.NoError(f, err)
	return string(text)
}

func FuzzModelFiles(f *testing.F) {
	for _, seed := range fuzzing.Seeds(
		example(f, "models.yaml"),
		"models: {m: {parameters: 25M, forward: 8GFLOP, activations: 1MB, batch: 4, precision: mixed, data: {samples: 9, sample_size: 1kB, decode: 2}}}",
	) {
		f.Add(seed)
	}
	file, cluster := filepath.Join(f.TempDir(), "models.yaml"), models.Grid(2, 2)
	f.Fuzz(func(t *testing.T, text string) {
		catalog, err := predict.LoadModels(cluster, fuzzing.Save(t, file, text))
		if err != nil {
			return
		}
		for _, m := range catalog[len(perf.Builtin()):] {
			require.True(t, m.Parameters > 0 && m.Forward > 0 && m.Activations > 0 && m.Data.Samples > 0 && m.Data.SampleSize > 0, "%+v", m)
			if p, err := predict.Speeds(cluster, perf.Job{Model: m}, "", []int{4}); err == nil {
				s := p.Points[0]
				require.True(t, 0 < s.Low && s.Low <= s.Rate && s.Rate <= s.High, "%+v", s)
				require.NoError(t, outdir.JSON(p)(io.Discard))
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
	file := filepath.Join(f.TempDir(), "runs.csv")
	f.Fuzz(func(t *testing.T, text string) {
		path := fuzzing.Save(t, file, text)
		p, err := predict.FromFit(path, path, "", perf.Builtin())
		if err != nil {
			return
		}
		for _, s := range p.Points {
			require.True(t, 0 < s.Low && s.Low <= s.Rate && s.Rate <= s.High && s.Nodes <= s.GPUs, "%+v", s)
		}
		require.NoError(t, outdir.JSON(p)(io.Discard))
	})
}
