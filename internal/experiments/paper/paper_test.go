package paper_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/paper"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
)

func TestReproduce(t *testing.T) {
	r, err := paper.Reproduce(t.Context())
	require.NoError(t, err)
	// Estimates for this cluster from similar, measured machines: 170, 1,260 and 8,400 to 9,500 images a second.
	assert.InEpsilon(t, 170, r.OneNode[0].At(1).Rate, 0.05)
	assert.InEpsilon(t, 1260, r.OneNode[0].At(8).Rate, 0.05)
	assert.InEpsilon(t, 8950, r.Distributed[0].At(64).Rate, 0.07)
	for mode := 1; mode < len(r.OneNode); mode++ {
		assert.Greater(t, r.OneNode[mode].At(8).Seconds, r.OneNode[0].At(8).Seconds, r.OneNode[mode].Name)
	}
	assert.InEpsilon(t, 2*20_000, r.SmallFiles[1].At(384).Rate, 0.03, "what two index controllers can open")
	assert.Greater(t, r.SmallFiles[0].At(384).Efficiency, 0.99)

	out := t.TempDir()
	require.NoError(t, r.Save(out))
	series := r.Beyond[len(r.Beyond)-1]
	s, err := scenario.Load(filepath.Join(out, series.Scenario))
	require.NoError(t, err)
	e, err := experiment.Prepare(s, policies.Builtin())
	require.NoError(t, err)
	defer e.Close()
	summary, err := e.Run(t.Context(), experiment.Output{})
	require.NoError(t, err)
	mean := 0.0
	for _, p := range series.Points {
		mean += p.Seconds / float64(len(series.Points))
	}
	assert.InEpsilon(t, mean, float64(summary.MeanJCT), 1e-5)
}
