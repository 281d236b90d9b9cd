//go:build unix

// Command bench times bin/dryrack, as a whole process, against the speed targets.
// Costs are in yardsticks: the CPU time of gzip on the Philly trace, run in turn with
// each case, so that a noisy machine slows both. Arguments pick cases by part of their name.
package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

func main() {
	missed, err := runAll(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	if missed || err != nil {
		os.Exit(1)
	}
}

func runAll(filters []string) (missed bool, err error) {
	traces := cmp.Or(os.Getenv("DRYRACK_TRACES"), "../shared/traces")
	if _, err := os.Stat(filepath.Join(traces, "philly/philly.csv")); err != nil {
		fmt.Printf("skipped: the public traces are not in %s (set DRYRACK_TRACES; see docs/performance.md)\n", traces)
		return false, nil
	}
	out, err := os.MkdirTemp("", "dryrack-bench-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(out) }() // scratch
	fmt.Printf("%-22s %8s %12s %11s %9s  %s\n", "case", "CPU s", "yardstick s", "yardsticks", "peak MiB", "target")
	for _, b := range benchmarks(traces) {
		if (len(filters) > 0 || b.slow) && !slices.ContainsFunc(filters, func(f string) bool { return strings.Contains(b.name, f) }) {
			continue
		}
		met, err := b.run(traces, out)
		if err != nil {
			return missed, err
		}
		missed = missed || !met
	}
	return missed, nil
}

// run prints the medians of b's repeats, and reports whether its targets were met.
func (b *benchmark) run(traces, out string) (bool, error) {
	var ours, sticks, ratios, times []float64
	var peak float64
	run := func(flags []string) (seconds, mib float64, err error) {
		folder := filepath.Join(out, b.name)
		defer os.RemoveAll(folder) //nolint:errcheck // scratch
		return measure("bin/dryrack", append([]string{"run", "--out", folder}, flags...)...)
	}
	for range b.repeats {
		stick, err := yardstick(traces, 1+4/b.repeats)
		if err != nil {
			return false, err
		}
		seconds, mib, err := run(b.flags)
		base := seconds
		if err == nil && b.base != nil {
			base, _, err = run(b.base)
		}
		if err != nil {
			return false, err
		}
		ours, sticks, ratios, times, peak = append(ours, seconds), append(sticks, stick), append(ratios, seconds/stick), append(times, seconds/base), max(peak, mib)
	}
	met, targets := true, []string{}
	for _, t := range []struct {
		most, got float64
		unit      string
	}{
		{b.mostYardsticks, median(ratios), "yardsticks"}, {b.mostMiB, peak, "MiB"}, {b.mostSeconds, median(ours), "CPU s"},
		{b.mostTimes, median(times), fmt.Sprintf("times its base (is %.2f)", median(times))},
	} {
		if t.most > 0 {
			met, targets = met && t.got <= t.most, append(targets, fmt.Sprintf("%.3g %s", t.most, t.unit))
		}
	}
	target := "none"
	if len(targets) > 0 {
		target = strings.Join(targets, ", ") + map[bool]string{true: ": met", false: ": MISSED"}[met]
	}
	fmt.Printf("%-22s %8.3f %12.3f %11.2f %9.0f  %s\n", b.name, median(ours), median(sticks), median(ratios), peak, target)
	return met, nil
}

// yardstick returns the median of that many.
func yardstick(traces string, repeats int) (float64, error) {
	sticks := make([]float64, repeats)
	for i := range sticks {
		var err error
		if sticks[i], _, err = measure("gzip", "-6", "-c", filepath.Join(traces, "philly/philly.csv")); err != nil {
			return 0, err
		}
	}
	return median(sticks), nil
}

// measure runs a command and returns its user and system time, and its peak memory.
func measure(name string, args ...string) (seconds, mib float64, err error) {
	var complaints strings.Builder
	command := exec.Command(name, args...)
	command.Stderr = &complaints
	if err := command.Run(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w\n%s", command, err, complaints.String())
	}
	state := command.ProcessState
	if mib = float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024; runtime.GOOS == "darwin" {
		mib /= 1024 // bytes there, KiB elsewhere
	}
	return (state.UserTime() + state.SystemTime()).Seconds(), mib, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
