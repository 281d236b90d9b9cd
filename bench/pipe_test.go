//go:build unix

package main_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
)

const pythonTarget = 5000

// gymSteps plays 20 episodes of the default environment, and prints the steps and the CPU seconds that the imports took.
const gymSteps = `
import time
from dryrack.gym import SchedulingEnv
imports, steps = time.process_time(), 0
with SchedulingEnv(program="../../bin/dryrack") as env:
    for seed in range(20):
        _, info = env.reset(seed=seed)
        over = False
        while not over:
            _, _, over, _, info = env.step(int(info["action_mask"].argmax()))
            steps += 1
print(steps, imports)
`

// BenchmarkPython counts jobs, and Gymnasium's steps, for each CPU second of dryrack and Python together, starts included.
func BenchmarkPython(b *testing.B) {
	// A version manager's python3 is a script, whose time is not the policy's.
	path, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		b.Skip("python3 is not installed")
	}
	python := string(path)
	for _, name := range []string{"first-policy", "easy", "easy-kth"} {
		b.Run(name, func(b *testing.B) {
			file, workload := "easy.py", []string{"--jobs", "20000", "--load", "0.8"}
			switch name {
			case "first-policy":
				file = "policy.py"
			case "easy-kth":
				trace, _ := filepath.Abs(shared.Path(b, "traces/swf/KTH-SP2.swf"))
				workload = []string{"--trace", trace}
			}
			pythonRate(b, "jobs", func() (int, float64) {
				output, seconds := inExamples(b, "../../bin/dryrack", append([]string{"run", "--json", "--policy", "exec:'" + python + "' " + file}, workload...)...)
				var summary struct{ Jobs int }
				require.NoError(b, json.Unmarshal(output, &summary))
				return summary.Jobs, seconds
			})
		})
	}
	b.Run("gymnasium", func(b *testing.B) {
		if pinned, _ := filepath.Abs("../.tools/python/bin/python3"); exec.Command(pinned, "-c", "").Run() == nil {
			python = pinned
		}
		if exec.Command(python, "-c", "import gymnasium").Run() != nil {
			b.Skip("gymnasium is not installed: .ci/python installs it")
		}
		pythonRate(b, "steps", func() (int, float64) {
			output, seconds := inExamples(b, python, "-c", gymSteps)
			fields := strings.Fields(string(output))
			steps, _ := strconv.Atoi(fields[0])
			imports, _ := strconv.ParseFloat(fields[1], 64)
			return steps, seconds - imports
		})
	})
}

// inExamples runs a command, and returns its output and the CPU time of all its processes.
func inExamples(b *testing.B, name string, args ...string) ([]byte, float64) {
	command := exec.Command(name, args...)
	command.Dir = "../examples/python"
	output, err := command.Output()
	require.NoError(b, err, "make build first")
	return output, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
}

func pythonRate(b *testing.B, unit string, run func() (count int, seconds float64)) {
	var rates []float64
	for b.Loop() {
		count, seconds := run()
		rates = append(rates, float64(count)/seconds)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(rates), unit+"/CPU-s")
	if median(rates) < pythonTarget {
		b.Errorf("MISSED: %.0f %s for each CPU second, and the target is %d", median(rates), unit, pythonTarget)
	}
}
