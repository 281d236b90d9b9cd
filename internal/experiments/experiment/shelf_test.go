package experiment

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/policies"
)

func TestShelfSharesOnlyWhatNoRunChanges(t *testing.T) {
	b := batch{table: policies.Builtin()}
	defer b.close()
	read := func(change string) *Experiment {
		s, err := Scenario{Trace: "../../../examples/four-jobs.csv", Cluster: "2x8"}.With(change)
		require.NoError(t, err)
		e, err := b.prepare(s)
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
