package experiments_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/sim"
)

func TestARunWithOwnPolicyIsStoredAndRepeated(t *testing.T) {
	trace, folder := filepath.Join(t.TempDir(), "{a}, b.csv"), t.TempDir()
	require.NoError(t, os.WriteFile(trace, []byte("submit,duration,gpus,colour\n0,100,8,red\n10,50,8,blue\n"), 0o600))
	mine := []policies.Entry{{Name: "mine", New: func(map[string]string) (sim.Policy, error) { return classic.FCFS{}, nil }}}
	r, err := experiments.Run(t.Context(), experiments.Scenario{Trace: trace, Cluster: "1x8", Policy: "mine"}, experiments.Options{Folder: folder, Policies: mine})
	require.NoError(t, err)
	assert.InDelta(t, 45, float64(r.MeanWait), 1e-9)
	assert.Len(t, r.Notes, 1, "the column that is ignored")

	stored, err := experiments.ReadRun(folder)
	require.NoError(t, err)
	assert.Equal(t, []any{r.Times, r.Notes}, []any{stored.Times, stored.Notes})

	again := experiments.Scenario{File: filepath.Join(folder, "manifest.json"), Changes: []string{"nodes=2"}}
	r, err = experiments.Run(t.Context(), again, experiments.Options{Policies: mine})
	require.NoError(t, err)
	assert.Zero(t, r.MeanWait)
}

func TestSeedsAndChangesShapeGeneratedJobs(t *testing.T) {
	makespan := func(seed uint64) float64 {
		r, err := experiments.Run(t.Context(), experiments.Scenario{Policy: "easy", Seed: seed, Changes: []string{"generate.jobs=30"}}, experiments.Options{})
		require.NoError(t, err)
		assert.Equal(t, 30, r.Jobs)
		return float64(r.Makespan)
	}
	assert.Equal(t, makespan(0), makespan(1))
	assert.NotEqual(t, makespan(1), makespan(2))
}

func TestRefusals(t *testing.T) {
	for want, s := range map[string]experiments.Scenario{
		"runs a command": {Policy: "exec:true"}, "unknown policy": {Policy: "esay"}, "colour": {Changes: []string{"colour=red"}}, "absent.yaml": {File: "absent.yaml"},
	} {
		_, err := experiments.Run(t.Context(), s, experiments.Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err := experiments.ReadRun(t.TempDir())
	assert.ErrorContains(t, err, "not a run's folder")
}

func TestLoadCluster(t *testing.T) {
	c, err := experiments.LoadCluster("3x4")
	require.NoError(t, err)
	assert.Equal(t, 12, c.Resources().GPUs.Whole())
}
