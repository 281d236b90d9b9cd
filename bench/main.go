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

// ocst's published cost for EASY on KTH-SP2: 0.787 CPU seconds where the yardstick took 0.122.
const ocstYardsticks = 0.787 / 0.122

type benchmark struct {
	name, trace string
	flags       []string
	repeats     int
	// The targets; 0 is none.
	mostYardsticks, mostMiB float64
}

func benchmarks() []benchmark {
	const kth, philly = "swf/KTH-SP2.swf", "philly/philly.csv"
	return []benchmark{
		{"kth-easy", kth, []string{"--policy", "easy", "--swf-size", "requested"}, 21, ocstYardsticks / 10, 0},
		{"kth-fcfs", kth, []string{"--policy", "fcfs", "--swf-size", "requested"}, 9, 0, 0},
		{"kth-conservative", kth, []string{"--policy", "conservative", "--swf-size", "requested"}, 9, 0, 0},
		{"philly-easy", philly, []string{"--policy", "easy"}, 9, 5, 256},
		{"philly-slurm", philly, nil, 3, 150, 256},
	}
}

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
	fmt.Printf("%-18s %8s %12s %11s %9s  %s\n", "case", "CPU s", "yardstick s", "yardsticks", "peak MiB", "target")
	for _, b := range benchmarks() {
		if len(filters) > 0 && !slices.ContainsFunc(filters, func(f string) bool { return strings.Contains(b.name, f) }) {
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
	var ours, sticks, ratios []float64
	var peak float64
	for i := range b.repeats {
		stick, _, err := measure("gzip", "-6", "-c", filepath.Join(traces, "philly/philly.csv"))
		if err != nil {
			return false, err
		}
		folder := filepath.Join(out, fmt.Sprint(b.name, i))
		seconds, mib, err := measure("bin/dryrack", append([]string{"run", "--trace", filepath.Join(traces, b.trace), "--out", folder}, b.flags...)...)
		if err != nil {
			return false, err
		}
		ours, sticks, ratios, peak = append(ours, seconds), append(sticks, stick), append(ratios, seconds/stick), max(peak, mib)
	}
	met := (b.mostYardsticks == 0 || median(ratios) <= b.mostYardsticks) && (b.mostMiB == 0 || peak < b.mostMiB)
	target := "none"
	if b.mostYardsticks > 0 {
		target = fmt.Sprintf("%.3g yardsticks", b.mostYardsticks)
		if b.mostMiB > 0 {
			target += fmt.Sprintf(", %g MiB", b.mostMiB)
		}
		target += map[bool]string{true: ": met", false: ": MISSED"}[met]
	}
	fmt.Printf("%-18s %8.3f %12.3f %11.2f %9.0f  %s\n", b.name, median(ours), median(sticks), median(ratios), peak, target)
	return met, nil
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
