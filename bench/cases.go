//go:build unix

package main

import "slices"

// The peers' published CPU seconds, over the 0.122 that the yardstick took beside them.
const (
	ocstEASY          = 0.787 / 0.122
	pyssOverloaded    = 33.7 / 0.122
	pyssConservative  = 7.9 / 0.122
	heliosFIFO        = 134.4 / 0.122
	tiresiasSimulator = 23.9 / 0.122
)

// The real Slurm took that long over the recording, with idle time skipped.
const (
	recording    = "internal/experiments/experiment/testdata/recordings/medium-backfill-48/"
	slurmSeconds = 216.7
)

type benchmark struct {
	name    string
	flags   []string
	repeats int
	// The targets; 0 is none.
	mostYardsticks, mostMiB, mostSeconds float64
	// base, if set, has the flags of a run that this one may cost at most mostTimes of.
	base      []string
	mostTimes float64
	// slow ones run only when named.
	slow bool
}

// benchmarks returns the cases. traces is the folder of the public traces.
func benchmarks(traces string) []benchmark {
	with := func(flags []string, more ...string) []string { return slices.Concat(flags, more) }
	kth := []string{"--trace", traces + "/swf/KTH-SP2.swf", "--swf-size", "requested", "--policy"}
	philly := []string{"--trace", traces + "/philly/philly.csv", "--policy"}
	venus := []string{
		"--trace", traces + "/helios/venus_sept_gpu_jobs.csv", "--quotas", traces + "/helios/venus_cluster_gpu_number.csv", "--quota-date", "2020-09-15", "--policy",
	}
	site := []string{"--cluster", "bench/testdata/slurm.conf", "--jobs", "500000", "--load", "0.9"}
	cases := []benchmark{
		{name: "kth-easy", flags: with(kth, "easy"), repeats: 21, mostYardsticks: ocstEASY / 15},
		{name: "kth-overloaded", flags: with(kth, "easy", "--load-scale", "1.666667"), repeats: 9, mostYardsticks: pyssOverloaded / 150},
		{name: "kth-conservative", flags: with(kth, "conservative"), repeats: 9, mostYardsticks: pyssConservative / 50},
		{name: "venus-fifo", flags: with(venus, "fcfs"), repeats: 9, mostYardsticks: heliosFIFO / 1000},
		{name: "venus-tiresias", flags: with(venus, "tiresias", "--placement", "spread"), repeats: 9, mostYardsticks: tiresiasSimulator / 100},
		{name: "philly-easy", flags: with(philly, "easy"), repeats: 9, mostYardsticks: 5, mostMiB: 256},
		{name: "philly-slurm", flags: with(philly, "slurm"), repeats: 3, mostYardsticks: 50, mostMiB: 256},
		{
			name: "medium-backfill-48", flags: []string{"--cluster", recording + "slurm.conf", "--trace", recording + "run1/sacct.txt"},
			repeats: 9, mostSeconds: slurmSeconds / 2000,
		},
		{name: "site-year", flags: with(site, "--days", "365"), repeats: 1, mostYardsticks: 500},
		{name: "site-dense", flags: site, repeats: 1, slow: true},
	}
	for _, policy := range []string{"easy", "slurm"} {
		plain, tasks, repeats := with(philly, policy), with(philly, policy, "--tasks", "default"), map[string]int{"easy": 3, "slurm": 1}[policy]
		generated := func(jobs, cluster, load string) []string {
			return []string{"--policy", policy, "--jobs", jobs, "--cluster", cluster, "--load", load}
		}
		usual := generated("200000", "1250x8", "0.9")
		cases = append(cases,
			benchmark{name: "effects-" + policy, flags: with(plain, "--effects", "all", "--models", "mixed"), base: plain, mostTimes: 10, repeats: repeats},
			benchmark{name: "balancer-" + policy, flags: with(tasks, "--balancer", "locality"), base: tasks, mostTimes: 3, repeats: repeats},
			benchmark{name: "nodes-x10-" + policy, flags: generated("200000", "12500x8", "0.9"), base: usual, mostTimes: 3, repeats: repeats},
			benchmark{name: "jobs-x10-" + policy, flags: generated("2000000", "1250x8", "0.9"), base: usual, mostTimes: 12, mostMiB: 512, repeats: 1, slow: policy == "slurm"},
			// Over 100,000 wait in the larger. Twice the jobs would cost four times as much if that were quadratic.
			benchmark{name: "queue-x2-" + policy, flags: generated("400000", "48x8", "3"), base: generated("200000", "48x8", "3"), mostTimes: 2.6, repeats: repeats},
		)
	}
	return cases
}
