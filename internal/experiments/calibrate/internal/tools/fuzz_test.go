package tools

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/fuzzing"
)

// FuzzTools stops short of a cluster, and so is many times as quick as calibrate's own target.
func FuzzTools(f *testing.F) {
	for _, pattern := range []string{"../../testdata/*.*", "../../../../../examples/calibrate/*"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(f, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(text)
		}
	}
	path := filepath.Join(f.TempDir(), "saved.txt")
	f.Fuzz(func(t *testing.T, text []byte) {
		fuzzing.Save(t, path, string(text))
		e := &evidence.Evidence{}
		if err := Read(e, path); err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		for _, found := range e.Findings {
			require.True(t, found.Value >= 0 && !math.IsInf(found.Value, 0), "%+v", found)
		}
	})
}
