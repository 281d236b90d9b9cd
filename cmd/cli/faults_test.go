//go:build unix

package cli_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stored returns every file below dir.
func stored(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

// A limit on the size of files fails a write half-way, as a full disk does.
func TestAFullDiskLeavesEarlierResultsWhole(t *testing.T) {
	for name, commands := range map[string][2]string{
		"run":      {"run --jobs 5 --out out/x", "run --jobs 300 --policy easy --models images --out out/x"},
		"validate": {"run --jobs 5 --out out/x", "validate --cluster examples/lab/slurm.conf --trace examples/lab/sacct.txt --phases 1 --out out/x"},
		"generate": {"generate --jobs 5 --out out/x.csv", "generate --jobs 300 --out out/x.csv"},
		"convert":  {"convert examples/four-jobs.csv --out out/x.csv", "convert examples/lab/sacct.txt --out out/x.csv"},
		"balance":  {"streams --out out/x", "balance examples/task.yaml --out out/x"},
		"paper":    {"reproduce paper --out out/x", "reproduce paper --out out/x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, _ := checkout(t)
			require.NoError(t, os.Mkdir(filepath.Join(dir, "out"), 0o700))
			shell(t, dir, "dryrack "+commands[0])
			before := stored(t, filepath.Join(dir, "out"))
			command := exec.Command("sh", "-c", "ulimit -f 8; exec dryrack "+commands[1])
			command.Dir = dir
			output, _ := command.CombinedOutput()
			assert.Equal(t, 1, command.ProcessState.ExitCode())
			assert.Contains(t, string(output), "file too large")
			assert.Equal(t, before, stored(t, filepath.Join(dir, "out")))
		})
	}
}

func TestAClosedPipeEndsQuietlyAndKeepsTheRun(t *testing.T) {
	for _, args := range []string{"run --jobs 5 --out out", "generate --jobs 5000"} {
		dir := t.TempDir()
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		var complaints strings.Builder
		command := exec.Command("dryrack", strings.Fields(args)...)
		command.Dir, command.Stdout, command.Stderr = dir, writer, &complaints
		require.Error(t, command.Run())
		require.NoError(t, writer.Close())
		assert.Empty(t, complaints.String())
		if strings.HasPrefix(args, "run") {
			assert.Contains(t, shell(t, dir, "dryrack explain out 1"), "Job 1")
		}
	}
}

func TestAFullStandardOutputIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("skipped: this system has no /dev/full")
	}
	defer full.Close() //nolint:errcheck // nothing was written
	for _, args := range []string{"run --jobs 5", "run --jobs 5 --json", "generate --jobs 5", "predict", "streams", "manual"} {
		command := exec.Command("dryrack", strings.Fields(args)...)
		command.Stdout = full
		require.Error(t, command.Run())
		assert.Equal(t, 1, command.ProcessState.ExitCode(), args)
	}
}
