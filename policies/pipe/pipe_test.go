//go:build unix

package pipe_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/pipe"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

var cases = flag.Uint64("cases", 12, "random cases of each kind on which EASY in Python must match the built-in one")

func TestEASYInPythonMatchesTheBuiltInOne(t *testing.T) {
	// A version manager's python3 is a script that takes longer than a case.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Skip("python3 is not installed")
	}
	const path = "../../examples/python/easy.py"
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Less(t, strings.Count(string(source), "\n"), 60)
	for seed := range *cases {
		placement := []sim.Placement{place.Consolidate{}, place.FirstFit{}, place.Spread{}}[seed%3]
		for kind, c := range []simtest.Case{simtest.Random(seed), simtest.Eventful(seed)} {
			want, err := c.Replay(sim.Config{Policy: &classic.EASY{}, Placement: placement})
			require.NoError(t, err)
			got, _, err := replay(t, c, fmt.Sprintf("'%s' -S %s", python, path), placement)
			require.NoError(t, err, "seed %d, kind %d", seed, kind)
			require.NoError(t, simtest.Same(want, got), "seed %d, kind %d", seed, kind)
			for i := range want {
				require.Equal(t, want[i].Waits, got[i].Waits, "seed %d, kind %d, job %s", seed, kind, c.Jobs[i].ID)
			}
		}
	}
}

// heard returns all that a program is told before the jobs end, if it asks whatever can be asked.
func heard(t *testing.T, c simtest.Case, oracle bool) (string, *pipe.Policy) {
	log := filepath.Join(t.TempDir(), "log")
	script := fmt.Sprintf(`{"do":"hello","protocol":1,"oracle":%t}
{"do":"start","job":1}
{"do":"wake","at_ns":90000000000}
{"do":"done","turn":1}
{"do":"look","job":0}
{"do":"look","job":1}
{"do":"resize","job":1,"gpus":16}
{"do":"earliest","job":0}
{"do":"place","job":0,"views":[{"at_ns":2000000000000}]}
{"do":"beside","job":0,"other":1,"at_ns":2000000000000}
{"do":"room","job":0,"views":[{"at_ns":2000000000000}]}
{"do":"free","views":[{"at_ns":2000000000000}]}
{"do":"speed","job":1,"shares":[{"node":0,"milli_gpus":4000}]}
{"do":"preempt","job":1}
{"do":"reject","job":0,"text":"enough"}
{"do":"reject","job":1,"text":"enough"}
{"do":"done","turn":2}
{"do":"report","text":"Goodbye."}`, oracle)
	_, p, err := replay(t, c, fmt.Sprintf("echo '%s'; cat >'%s'", script, log), place.Consolidate{})
	require.NoError(t, err)
	assert.Equal(t, []string{"Goodbye."}, p.Report())
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	return string(text), p
}

func TestOnlyAnOracleHearsOfTrueRunTimes(t *testing.T) {
	longer := twoJobs()
	longer.Jobs[0].Duration, longer.Jobs[1].Duration, longer.Jobs[1].Training.Steps = 50*time.Minute, 9*time.Hour, 1e6
	plain, p := heard(t, twoJobs(), false)
	other, _ := heard(t, longer, false)
	assert.Equal(t, plain, other)
	assert.False(t, sim.IsOracle(p))

	told, p := heard(t, twoJobs(), true)
	assert.True(t, sim.IsOracle(p))
	for _, fact := range []string{`"remaining_ns":1234000000000`, `"remaining_ns":1204000000000`, `"steps":5678`} {
		assert.Contains(t, told, fact)
	}
}

// Programs depend on every key, so this file may only gain some.
func TestTheProtocolStaysAsItIs(t *testing.T) {
	const path = "testdata/protocol-1.jsonl"
	got, _ := heard(t, twoJobs(), true)
	if os.Getenv("UPDATE") != "" {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestNoProcessStartsBeforeTheRun(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "ran")
	p, err := pipe.New("touch " + trace)
	require.NoError(t, err)
	require.NoError(t, p.Close())
	assert.NoFileExists(t, trace)
}
