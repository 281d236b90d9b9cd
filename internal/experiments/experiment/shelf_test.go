package experiment

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
)

func TestShelfSharesOnlyWhatNoRunChanges(t *testing.T) {
	var b Shelf
	defer b.Close()
	read := func(change string) *Experiment {
		s, err := scenario.Scenario{Trace: "../../../examples/four-jobs.csv", Cluster: "2x8"}.With(change)
		require.NoError(t, err)
		e, err := b.Prepare(s, policies.Builtin())
		require.NoError(t, err)
		e.Close()
		return e
	}
	first := read("policy=easy")
	require.NotSame(t, first.trace, read("load=0.5").trace)
	require.NotSame(t, first.trace, read("filter=gpus<=8").trace)
	again := read("policy=fcfs")
	require.Same(t, first.trace, again.trace)
	require.Equal(t, first.last, again.last)
}
