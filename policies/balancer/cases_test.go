package balancer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/balancer"
	"dryrack.example/dryrack/sim/device"
)

// cluster returns nodes with the named GPUs, and a last node with none.
func cluster(nodes int, gpus ...string) *models.Cluster {
	var groups []models.GPUGroup
	for _, name := range gpus {
		if last := len(groups) - 1; last >= 0 && groups[last].Type.Name == name {
			groups[last].Count++
		} else {
			groups = append(groups, models.GPUGroup{Type: models.GPUPreset(name), Count: 1})
		}
	}
	c := &models.Cluster{Name: fmt.Sprint(nodes, gpus)}
	for i := range nodes {
		c.Nodes = append(c.Nodes, models.Node{Name: fmt.Sprint("n", i), GPUs: groups})
	}
	c.Nodes = append(c.Nodes, models.Node{Name: "login"})
	return c
}

func between(r *rand.Rand, low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomCase returns a task on equal GPUs, or on mixed ones with skew. One in four arrives at a node with no GPU.
// Inputs go from 64 KiB to 30 times the GPUs' memory, with a quarter of them close to it.
func randomCase(seed uint64, mixed bool, mostNodes int) (*models.Cluster, device.Job) {
	r := rng.Stream(seed, fmt.Sprint("case ", mixed))
	types := []string{"k80", "p100-pcie", "p100-sxm2", "v100-pcie", "v100-sxm2", "a100-sxm", "h100-sxm", "h200-sxm"}
	gpus := make([]string, oneOf(r, 1, 2, 3, 4, 8, 8))
	kinds := []string{oneOf(r, types...)}
	if mixed {
		gpus, kinds = make([]string, oneOf(r, 2, 3, 4, 6, 8)), nil
		for _, i := range r.Perm(len(types))[:min(2+r.IntN(2), len(gpus))] {
			kinds = append(kinds, types[i])
		}
	}
	for i := range gpus {
		gpus[i] = kinds[i*len(kinds)/len(gpus)]
	}
	nodes, receiver, memory := 1, 0, 0.0
	if r.IntN(4) == 0 {
		nodes = min(oneOf(r, 1, 2, 4, 12, 48), mostNodes)
		receiver = nodes
	}
	for _, name := range gpus {
		memory += float64(nodes) * float64(models.GPUPreset(name).Memory)
	}
	input := oneOf(r, between(r, 64<<10, 1<<30), between(r, 1<<30, memory), memory*between(r, 0.8, 1.5), memory*between(r, 0.1, 30))
	job := device.Job{Receiver: receiver, Task: device.Task{
		Iterations: oneOf(r, 50, 50, 100, 1000), Input: models.Bytes(input), FlopsPerByte: between(r, 1, 1e5), Kernels: oneOf(r, 1, 2, 3, 5, 10),
		Intermediate: oneOf(r, 0, 0.5, 1, between(r, 0.01, 8)),
		State:        models.Bytes(oneOf(r, 0, 4<<20, between(r, 1<<10, 1<<26), between(r, 1<<20, 1<<31))),
	}}
	if job.Skew = oneOf(r, 0.3, between(r, 0.1, 1), between(r, 0.5, 3)); !mixed && r.IntN(2) == 0 {
		job.Skew = 0
	}
	c := cluster(nodes, gpus...)
	if nodes > 1 && mixed && r.IntN(2) == 0 { // the nodes differ, and the GPUs in each do not
		groups := c.Nodes[0].GPUs
		for i := range nodes {
			c.Nodes[i].GPUs = []models.GPUGroup{{Type: groups[i%len(groups)].Type, Count: len(gpus)}}
		}
		c.Name += ", a type to a node"
	}
	return c, job
}

func config(c *models.Cluster, kind func(balancer.Options) device.Balancer, o balancer.Options) device.Config {
	return device.Config{Cluster: c, Seed: 1, Balancer: func() device.Balancer { return kind(o) }}
}

func simulate(t testing.TB, config device.Config, jobs ...device.Job) *device.Result {
	t.Helper()
	result, err := device.Simulate(t.Context(), config, jobs...)
	require.NoError(t, err, "%s %+v", config.Cluster.Name, jobs)
	return result
}

func makespan(t testing.TB, config device.Config, jobs ...device.Job) (seconds float64) {
	t.Helper()
	for _, o := range simulate(t, config, jobs...).Jobs {
		seconds = max(seconds, o.End.Seconds())
	}
	return seconds
}
