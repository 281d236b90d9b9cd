package calibrate_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/fuzzing"
)

// Whatever calibrate accepts, the simulator must be able to read what it makes of it.
func FuzzToolOutput(f *testing.F) {
	for _, path := range ownFiles(f) {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		for seeds := range slices.Chunk(fuzzing.Seeds(string(text)), 10) { // all would take minutes
			f.Add([]byte(seeds[0]), filepath.Base(path) == "horovod.txt")
		}
	}
	f.Add([]byte(`{"dryrack_samples":1,"gpus":[{"index":0,"memory_bytes":16106127360,"name":"Tesla T4"}],"series":[{"probe":"in","seconds":[1]}]}`), false)
	saved, out := filepath.Join(f.TempDir(), "saved.txt"), filepath.Join(f.TempDir(), "mine.yaml")
	f.Fuzz(func(t *testing.T, text []byte, asModel bool) {
		fuzzing.Save(t, saved, string(text))
		o := calibrate.Options{From: []string{saved}}
		if asModel {
			o.Name, o.GPUType = "net", "a100-sxm"
		}
		r, err := calibrate.Run(t.Context(), o)
		if err != nil {
			return
		}
		require.NoError(t, outdir.JSON(r)(io.Discard))
		fuzzing.Save(t, out, r.YAML)
		if asModel {
			_, err = predict.LoadModels(nil, out)
		} else {
			_, _, err = clusters.Load(out)
		}
		require.NoError(t, err, r.YAML)
	})
}
