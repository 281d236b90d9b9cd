//go:build unix

// Command device sets the CPU time for each simulated copy and kernel against the job engine's for each arrival
// and end. Both run in this process, in turn, with no reading or writing. Arguments pick cases by part of their name.
package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/device"
)

const repeats, target = 7, 3

// work does something, and returns the number of events or operations that it took.
type work func() (int, error)

func main() {
	task := device.Task{Iterations: 200, Input: 48 * models.GiB, FlopsPerByte: 200, Kernels: 3, Intermediate: 0.5, State: 4 * models.MiB}
	beyond, small, wide := task, task, task
	beyond.Input, beyond.Iterations, small.Multiprocessors, small.Iterations, wide.Iterations = 160*models.GiB, 50, 2, 50, 5
	wide.FlopsPerByte = 1e5 // so that every GPU is worth its state
	missed, header := false, "case                     operations  ns each  engine ns  ratio  target\n"
	for _, c := range []struct {
		name string
		work work
	}{
		{"device-streams", streams},
		{"device-cached", balance(device.Job{Task: task, Skew: 0.3})},
		{"device-beyond-memory", balance(device.Job{Task: beyond, Skew: 0.3})},
		{"device-small-kernels", balance(device.Job{Task: small, Skew: 0.3})},
		{"device-384-gpus", balance(device.Job{Task: wide, Skew: 0.3, Receiver: 48})},
	} {
		if filters := os.Args[1:]; len(filters) > 0 && !slices.ContainsFunc(filters, func(f string) bool { return strings.Contains(c.name, f) }) {
			continue
		}
		var ours, engines, ratios []float64
		var count int
		for range repeats {
			var each float64
			theirs, _ := cost(engine())
			each, count = cost(c.work)
			ours, engines, ratios = append(ours, each), append(engines, theirs), append(ratios, each/theirs)
		}
		met := median(ratios) <= target
		fmt.Printf("%s%-24s %10d %8.0f %10.0f %6.2f  %d: %s\n", header, c.name, count, median(ours), median(engines), median(ratios), target,
			map[bool]string{true: "met", false: "MISSED"}[met])
		missed, header = missed || !met, ""
	}
	if missed {
		os.Exit(1)
	}
}

func cost(w work) (nanoseconds float64, count int) {
	runtime.GC()
	before := cpuTime()
	count, err := w()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	return float64(cpuTime()-before) / float64(count), count
}

func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

type jobs []models.Job

func (j *jobs) Next() (*models.Job, error) {
	if len(*j) == 0 {
		return nil, io.EOF
	}
	next := &(*j)[0]
	*j = (*j)[1:]
	return next, nil
}

// engine is the job engine at its cheapest: FCFS on cnic-p100 at a load of 0.7, with the jobs made beforehand.
func engine() work {
	r, list := rng.Stream(1, "bench"), make(jobs, 100_000)
	var now models.Time
	for i := range list {
		now = now.Add(time.Duration(r.ExpFloat64() * 50 * float64(time.Second)))
		list[i] = models.Job{Submit: now, Duration: time.Duration(r.ExpFloat64() * float64(time.Hour))}
		list[i].GPUs = models.GPU << r.IntN(4)
	}
	return func() (int, error) {
		events := 2 * len(list)
		return events, sim.Run(context.Background(), sim.Config{Cluster: models.CNICP100(), Policy: classic.FCFS{}, Placement: place.Consolidate{}}, &list)
	}
}

func streams() (int, error) {
	var program []device.Op
	for stream := range 32 {
		for i := range 1000 {
			program = append(program, device.Op{Kind: device.Kind(i % 3), Stream: 1 + stream, Time: time.Millisecond, Bytes: models.MiB})
		}
	}
	_, err := device.Play(context.Background(), models.GPUPreset("p100-pcie"), program)
	return len(program), err
}

// balance simulates every iteration of a job under locality, whose planning is counted too.
func balance(job device.Job) work {
	cluster := models.CNICP100()
	cluster.Nodes = append(cluster.Nodes, models.Node{Name: "login"})
	config := device.Config{Cluster: cluster, Seed: 1, InFull: math.MaxInt, Balancer: func() device.Balancer { return balancer.Locality(balancer.Defaults()) }}
	return func() (int, error) {
		result, err := device.Simulate(context.Background(), config, job)
		if err != nil {
			return 0, err
		}
		return result.Operations, nil
	}
}
