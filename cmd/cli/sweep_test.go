//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/internal/shellword"
)

const sweptCells = 60

// swept writes a sweep into a folder with a hostile name, and returns that and the results.csv of one core.
func swept(t *testing.T) (dir, want string) {
	dir = filepath.Join(t.TempDir(), "it's $(touch pwned) 100%a\n#SBATCH --bad")
	require.NoError(t, os.Mkdir(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "-a b;.yaml"), []byte("cluster: 4x8\ngenerate: {jobs: 60}\nvary: {policy: [slurm, easy], generate.load: 0.7..0.9 step 0.1}\nseeds: 10\n"), 0o666))
	shell(t, dir, "GOMAXPROCS=1 "+sweepInto+"one")
	want = resultsIn(t, dir, "one")
	require.Equal(t, sweptCells+1, strings.Count(want, "\n"))
	return dir, want
}

const sweepInto = "dryrack sweep './-a b;.yaml' --out "

func resultsIn(t *testing.T, dir, out string) string {
	text, err := os.ReadFile(filepath.Join(dir, out, "results.csv"))
	require.NoError(t, err)
	return string(text)
}

func cellsIn(dir, out string) int {
	entries, _ := os.ReadDir(filepath.Join(dir, out, "cells"))
	return len(entries)
}

func TestSweepGivesTheSameResultsHoweverItRuns(t *testing.T) {
	t.Parallel()
	dir, want := swept(t)
	shell(t, dir, sweepInto+"all --workers 8")
	assert.Equal(t, want, resultsIn(t, dir, "all"))

	shell(t, dir, sweepInto+"shards --shard 3/3 & "+sweepInto+"shards --shard 1/3; wait")
	assert.NoFileExists(t, filepath.Join(dir, "shards", "results.csv"))
	shell(t, dir, "mkdir away && cp ./-a* away && cd away && "+sweepInto+"shards --shard 2/3 && cp shards/cells/* ../shards/cells")
	shell(t, dir, sweepInto+"shards --merge")
	assert.Equal(t, want, resultsIn(t, dir, "shards"))

	// A limit on the size of files stands for a disk that fills up: the cells fit, and results.csv does not.
	assert.Contains(t, shell(t, dir, "ulimit -f 24; ! "+sweepInto+"full 2>&1"), "results.csv: file too large")
	assert.Equal(t, "cells\nsweep.json\n    \"complete\": false,\n", shell(t, dir, "ls -A full; grep '\"complete\"' full/sweep.json | sed 's/^ */    /'"))
	shell(t, dir, ": > full/cells/000007.json; "+sweepInto+"full")
	assert.Equal(t, want, resultsIn(t, dir, "full"))

	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		out := stopped(t, dir, signal)
		assert.NoFileExists(t, filepath.Join(dir, out, "results.csv"))
		assert.Contains(t, shell(t, dir, sweepInto+out+" 2>&1"), "found the other")
		assert.Equal(t, want, resultsIn(t, dir, out))
	}
}

// stopped returns the folder of a sweep that got the signal while it had cells to run. On a busy machine the signal may come late.
func stopped(t *testing.T, dir string, signal os.Signal) string {
	for attempt := range 20 {
		out := fmt.Sprintf("%s-%d", signal, attempt)
		command := exec.Command("dryrack", "sweep", "./-a b;.yaml", "--workers", "1", "--out", out)
		command.Dir = dir
		require.NoError(t, command.Start())
		require.Eventually(t, func() bool { return cellsIn(dir, out) > 3 }, time.Minute, time.Millisecond)
		_ = command.Process.Signal(signal)
		if command.Wait() != nil && cellsIn(dir, out) < sweptCells {
			return out
		}
	}
	require.FailNow(t, "the sweep always ended before the signal")
	return ""
}

// The stand-in for sbatch runs a script at once, as each task of its array.
func TestSweepScriptsKeepTextAsText(t *testing.T) {
	t.Parallel()
	dir, want := swept(t)
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "sbatch"), []byte(`#!/bin/sh
shift 2; printf '[%s]' "$@" >> calls; for script; do :; done
for i in $(seq "$(sed -n '4,5s/^#SBATCH --array=1-//p' "$script" | grep . || echo 1)"); do SLURM_ARRAY_TASK_ID=$i sh "$script" > /dev/null || exit; done
echo '41;lab'
`), 0o777))
	const out = "`touch pwned`"
	assert.Contains(t, shell(t, dir, "PATH="+shellword.Join(bin)+":$PATH "+sweepInto+shellword.Join(out)+" --slurm --tasks 3 --sbatch='--comment=a b' --allow-exec"), "job array 41")
	assert.Equal(t, want, resultsIn(t, dir, out))
	assert.Equal(t, "[--comment=a b][cells.sh][--comment=a b][--dependency=afterany:41][merge.sh]", shell(t, dir, "cat */slurm/calls; find .. -name pwned"))
	assert.Equal(t, "2\n", shell(t, dir, "cat */slurm/*.sh | grep -c -e --allow-exec"))
}

func TestSweepThroughARealSlurm(t *testing.T) {
	start, conf := shared.Path(t, "slurm/local-cluster.sh"), shared.Path(t, "slurm/recordings/real-clock")
	for _, program := range []string{"sbatch", "slurmctld", "slurmd", "slurmdbd", "mariadbd", "munged", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("skipped: this test starts a Slurm, and %s is not installed", program)
		}
	}
	if exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "true").Run() != nil {
		t.Skip("skipped: this test starts a Slurm in namespaces of its own, which needs root")
	}
	t.Parallel()
	dir, want := swept(t)
	// The cluster ends with the command.
	inside := sweepInto + "array --slurm --tasks 4 --sbatch=--time=5 && while squeue -h | grep -q .; do sleep 0.5; done; cat array/slurm/merge-*.log"
	printed := shell(t, dir, "CLOCK=real timeout 300 bash "+shellword.Join(start, conf, "sh", "-c", inside))
	assert.Contains(t, printed, "Submitted 60 cells as job array")
	assert.Contains(t, printed, "60 cells: 6 points with 10 seeds")
	assert.Equal(t, want, resultsIn(t, dir, "array"))
}

func TestStoppedDecisionsLeaveEarlierOnesWhole(t *testing.T) {
	t.Parallel()
	for name, words := range map[string][]string{
		"comparison.json": {"compare", "--policy", "easy", "--seeds", "2"},
		"plan.json":       {"plan", "--vary", "nodes=47..48", "--target", "p95_wait<=1h"},
	} {
		out := t.TempDir()
		words = append(words, "--jobs", "5", "--out", out, "--policy")
		require.NoError(t, exec.Command("dryrack", append(words, "fcfs")...).Run())
		before := shell(t, out, "cat *")
		require.FileExists(t, filepath.Join(out, name))
		shell(t, out, "ulimit -f 1; ! dryrack "+shellword.Join(words...)+" easy")
		for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
			command := exec.Command("dryrack", append(words, "faulty:hang=1")...)
			command.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
			require.NoError(t, command.Start())
			require.Eventually(t, func() bool {
				staged, _ := filepath.Glob(filepath.Join(out, ".dryrack-partial-*"))
				return len(staged) > 0
			}, time.Minute, time.Millisecond)
			require.NoError(t, command.Process.Signal(signal))
			require.Error(t, command.Wait())
			assert.Equal(t, before, shell(t, out, "cat *"))
		}
	}
}
