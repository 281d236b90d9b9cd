//go:build unix

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkSweep times the whole process on one core and on two. This is elapsed time, so it needs two idle cores.
func BenchmarkSweep(b *testing.B) {
	const leastGain = 1.8
	if runtime.NumCPU() < 2 {
		b.Skip("skipped: there is only one core")
	}
	path := filepath.Join(b.TempDir(), "sweep.yaml")
	require.NoError(b, os.WriteFile(path, []byte("vary: {policy: [slurm, easy, fcfs], generate.load: [0.7, 0.9]}\nseeds: 10\n"), 0o666))
	elapsed := func(cores string) float64 {
		command := exec.Command("../bin/dryrack", "sweep", path, "--out", b.TempDir())
		command.Env = append(os.Environ(), "GOMAXPROCS="+cores)
		began := time.Now()
		printed, err := command.CombinedOutput()
		require.NoError(b, err, "make build comes first: %s", printed)
		return time.Since(began).Seconds()
	}
	var ones, gains []float64
	for b.Loop() {
		one := elapsed("1")
		ones, gains = append(ones, one), append(gains, one/elapsed("2"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ones), "s/one-core")
	b.ReportMetric(median(gains), "gain")
	if median(gains) < leastGain {
		b.Errorf("MISSED: two cores are %.2f times as fast as one, and the target is %g", median(gains), leastGain)
	}
}
