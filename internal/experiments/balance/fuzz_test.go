package balance_test

import (
	"context"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/fuzzing"
	"dryrack.example/dryrack/models"
)

func FuzzTaskFiles(f *testing.F) {
	for _, seed := range fuzzing.Seeds(
		"iterations: 2\ninput: 8MiB\nflops_per_byte: 200\nkernels: 2\nintermediate: 0.5\ncarried: 1\nstate: 1MiB\nskew: 0.3\nreceived_by: n01\nrecord: 1MiB\n",
		"iterations: 1\nflops_per_byte: 4\ntasks:\n- {name: a, input: 1MB, arrival: 1s, count: 2, every: 2s}\n- {input: 3kB, host_memory: pageable, multiprocessors: 4}\n",
	) {
		f.Add(seed)
	}
	file, cluster := filepath.Join(f.TempDir(), "task.yaml"), models.Grid(2, 2)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		r, err := balance.Run(ctx, fuzzing.Save(t, file, text), balance.Setup{Cluster: cluster})
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		require.GreaterOrEqual(t, r.Makespan*1.001+1e-6, r.LowerBound)
		require.NoError(t, outdir.JSON(r)(io.Discard))
	})
}
