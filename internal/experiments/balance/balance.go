// Package balance runs the experiments inside a GPU allocation: a program on streams, iterative tasks under a
// balancer, and the patent's scenarios. Each gives figures, and files for a folder.
package balance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/taskfile"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim/device"
)

// Setup is all that decides a run of tasks but the tasks.
type Setup struct {
	Cluster *models.Cluster
	// Balancer is NAME or NAME:key=value,... from Balancers. The default is the first.
	Balancer  string
	Balancers []policies.BalancerEntry
	// Queues, if set, is the work queues that every GPU uses.
	Queues int
	Seed   uint64
	// Until, if set, ends the timeline that long after the first arrival.
	Until time.Duration
}

// Result is how some tasks ran. docs/balancer.md describes each key.
type Result struct {
	Balancer       string   `json:"balancer"`
	Cluster        string   `json:"cluster"`
	Seed           uint64   `json:"seed"`
	Makespan       float64  `json:"makespan_s"`
	LowerBound     float64  `json:"lower_bound_s"`
	MeanCompletion float64  `json:"mean_completion_s"`
	HostToGPU      int64    `json:"host_to_gpu_bytes"`
	GPUToHost      int64    `json:"gpu_to_host_bytes"`
	Network        int64    `json:"network_bytes"`
	Tasks          []Task   `json:"tasks"`
	GPUs           []GPU    `json:"gpus"`
	Notes          []string `json:"notes"`

	Timeline *Timeline `json:"-"`
	// From is for the caller to complete, before Save.
	From findings.Provenance `json:"-"`
}

// Task is how one task ran. Its bounds are for the task alone.
type Task struct {
	Name           string  `json:"name"`
	ReceivedBy     string  `json:"received_by"`
	Iterations     int     `json:"iterations"`
	Input          int64   `json:"input_bytes"`
	Arrival        float64 `json:"arrival_s"`
	Start          float64 `json:"start_s"`
	End            float64 `json:"end_s"`
	FirstIteration float64 `json:"first_iteration_s"`
	LastIteration  float64 `json:"last_iteration_s"`
	GPUsUsed       int     `json:"gpus_used"`
	LowerBound     float64 `json:"lower_bound_s"`
	FirstBound     float64 `json:"first_iteration_bound_s"`
	LaterBound     float64 `json:"later_iteration_bound_s"`
	ComputeBound   float64 `json:"compute_bound_s"`
	TransferBound  float64 `json:"transfer_bound_s"`
}

// GPU is how one GPU was used.
type GPU struct {
	Node       string  `json:"node"`
	Index      int     `json:"index"`
	Type       string  `json:"type"`
	Busy       float64 `json:"busy_s"`
	PeakMemory int64   `json:"peak_memory_bytes"`
	Memory     int64   `json:"memory_bytes"`
}

// A timeline has the first inFull operations at least, and mostSpans at most.
const inFull, mostSpans = 20_000, 200_000

// Run runs the tasks in the file at path.
func Run(ctx context.Context, path string, s Setup) (*Result, error) {
	source, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	r, err := run(ctx, source, s)
	if err == nil {
		r.From.Inputs = append(r.From.Inputs, scenario.NewInput("task", path, source.SHA256))
	}
	return r, err
}

func run(ctx context.Context, source yamlfile.Source, s Setup) (*Result, error) {
	if len(s.Balancers) == 0 {
		s.Balancers = policies.Balancers()
	}
	s.Balancer = cmp.Or(s.Balancer, s.Balancers[0].Name)
	maker, entry, err := policies.NewBalancer(s.Balancer, s.Balancers)
	if err != nil {
		return nil, err
	}
	jobs, where, err := taskfile.Read(source, s.Cluster)
	if err != nil {
		return nil, err
	}
	config := device.Config{Cluster: withQueues(s.Cluster, s.Queues), Balancer: maker, BalancerName: entry.Name, Seed: s.Seed, InFull: inFull}
	bound, err := device.LowerBound(config, jobs...)
	for i := 0; err != nil && i < len(jobs); i++ {
		if _, own := device.LowerBound(config, jobs[i]); own != nil {
			return nil, fmt.Errorf("%s: %w", where[i], own)
		}
	}
	if err != nil {
		return nil, err
	}
	timeline := newTimeline(s, jobs)
	config.Observe = timeline.record
	outcome, err := device.Simulate(ctx, config, jobs...)
	if err != nil {
		return nil, err
	}
	r := &Result{
		Balancer: s.Balancer, Cluster: s.Cluster.Name, Seed: s.Seed, LowerBound: bound.Makespan.Seconds(), Timeline: timeline, From: findings.NewProvenance(""),
		HostToGPU: int64(outcome.HostToGPU), GPUToHost: int64(outcome.GPUToHost), Network: int64(outcome.Network),
	}
	for i, o := range outcome.Jobs {
		j, b := &jobs[i], bound.Jobs[i]
		r.Makespan = max(r.Makespan, o.End.Sub(timeline.origin).Seconds())
		r.MeanCompletion += o.End.Sub(j.Arrival).Seconds() / float64(len(jobs))
		r.Tasks = append(r.Tasks, Task{
			j.Name, s.Cluster.Nodes[j.Receiver].Name, j.Iterations, int64(j.Input), j.Arrival.Seconds(), o.Start.Seconds(), o.End.Seconds(),
			o.First.Seconds(), o.Last.Seconds(), o.GPUs, b.Total.Seconds(), b.First.Seconds(), b.Later.Seconds(), b.Compute.Seconds(), b.Transfer.Seconds(),
		})
	}
	for _, g := range outcome.GPUs {
		r.GPUs = append(r.GPUs, GPU{s.Cluster.Nodes[g.Node].Name, g.Index, g.Type.Name, g.Busy.Seconds(), int64(g.PeakMemory), int64(g.Type.Memory)})
	}
	r.Notes = notes(s.Cluster, jobs, outcome, entry.Note)
	timeline.byGPU(r)
	return r, nil
}

// withQueues returns a copy of c whose GPUs use so many work queues, or c for 0.
func withQueues(c *models.Cluster, queues int) *models.Cluster {
	if queues == 0 {
		return c
	}
	changed, types := *c, map[*models.GPUType]*models.GPUType{}
	changed.Nodes = slices.Clone(c.Nodes)
	for n := range changed.Nodes {
		groups := slices.Clone(changed.Nodes[n].GPUs)
		for i, g := range groups {
			if types[g.Type] == nil {
				types[g.Type] = new(*g.Type)
				types[g.Type].WorkQueues = queues
			}
			groups[i].Type = types[g.Type]
		}
		changed.Nodes[n].GPUs = groups
	}
	return &changed
}

func notes(c *models.Cluster, jobs []device.Job, result *device.Result, balancer string) (list []string) {
	if balancer != "" {
		list = append(list, balancer)
	}
	list = append(list, "Kernels are assumed to run at the GPU's peak FP32 rate or memory bandwidth, which real ones seldom reach.")
	var types []*models.GPUType
	for _, g := range result.GPUs {
		if !slices.ContainsFunc(types, func(t *models.GPUType) bool { return t.Name == g.Type.Name }) {
			types = append(types, g.Type)
		}
	}
	list = append(list, assumed(types, "memory", "fp32", "memory_bandwidth", "pinned_bandwidth", "launch_cost", "copy_latency")...)
	estimated, tooLarge := 0, false
	for i, j := range jobs {
		estimated += result.Jobs[i].Estimated
		if node := &c.Nodes[j.Receiver]; !tooLarge && node.Memory > 0 && j.Input > node.Memory {
			tooLarge = true
			list = append(list, fmt.Sprintf("An input of %s would not fit in the %s of host memory on %s. It is treated as if it did.", j.Input, node.Memory, node.Name))
		}
	}
	if estimated > 0 {
		list = append(list, fmt.Sprintf("After the balancer settled, %s were estimated from a few simulated ones.", quantity.Plural(estimated, "iteration")))
	}
	if max(result.HostToGPU, result.GPUToHost, result.Network) == math.MaxInt64 {
		list = append(list, "More bytes moved than can be counted: a total stops at 8 EiB.")
	}
	return list
}

// assumed names the figures, of those with these keys, that have no source.
func assumed(types []*models.GPUType, keys ...string) (notes []string) {
	for _, t := range types {
		var figures []string
		for _, f := range figure.Of(t) {
			if slices.Contains(keys, f.Key) && f.Origin().Kind == models.Assumed {
				figures = append(figures, f.Key+" "+f.String())
			}
		}
		if len(figures) > 0 {
			notes = append(notes, fmt.Sprintf("Assumed for %s: %s.", t.Name, strings.Join(figures, ", ")))
		}
	}
	return notes
}
