//go:build unix

package main_test

import (
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/device"
)

const target = 3

// work does something, and returns the number of events or operations that it took.
type work func() (int, error)

// BenchmarkDevice sets the CPU time for each simulated copy and kernel against the job engine's for each arrival
// and end, and fails if the target is missed. Both run in this process, in turn, with no reading or writing.
func BenchmarkDevice(b *testing.B) {
	task := device.Task{Iterations: 200, Input: 48 * models.GiB, FlopsPerByte: 200, Kernels: 3, Intermediate: 0.5, State: 4 * models.MiB}
	beyond, small, wide := task, task, task
	beyond.Input, beyond.Iterations, small.Multiprocessors, small.Iterations, wide.Iterations = 160*models.GiB, 50, 2, 50, 5
	wide.FlopsPerByte = 1e5 // so that every GPU is worth its state
	for _, c := range []struct {
		name string
		work work
	}{
		{"streams", streams},
		{"cached", balance(device.Job{Task: task, Skew: 0.3})},
		{"beyond-memory", balance(device.Job{Task: beyond, Skew: 0.3})},
		{"small-kernels", balance(device.Job{Task: small, Skew: 0.3})},
		{"384-gpus", balance(device.Job{Task: wide, Skew: 0.3, Receiver: 48})},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, engines, ratios []float64
			for b.Loop() {
				theirs, each := cost(b, engine()), cost(b, c.work)
				ours, engines, ratios = append(ours, each), append(engines, theirs), append(ratios, each/theirs)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ns/operation")
			b.ReportMetric(median(engines), "ns/event")
			b.ReportMetric(median(ratios), "ratio")
			if median(ratios) > target {
				b.Errorf("MISSED: the ratio is %.2f, and the target %d", median(ratios), target)
			}
		})
	}
}

// cost returns the CPU nanoseconds for each thing that w did.
func cost(b *testing.B, w work) float64 {
	runtime.GC()
	before := cpuTime()
	count, err := w()
	spent := cpuTime() - before
	require.NoError(b, err)
	return float64(spent) / float64(count)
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
		return events, sim.Run(context.Background(), sim.Config{Cluster: models.Preset("cnic-p100"), Policy: classic.FCFS{}, Placement: place.Consolidate{}}, &list)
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
	cluster := models.Preset("cnic-p100")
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
