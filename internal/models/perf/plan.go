package perf

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/models/perf/internal/step"
	"dryrack.example/dryrack/models"
)

// Part is what a job has on one node. A node has a Part for each of its GPU types that the job holds.
type Part struct {
	// Node indexes Cluster.Nodes, and Group that node's GPUs.
	Node, Group int
	// GPUs are the workers, and Servers the parameter servers. Either may be zero.
	GPUs, Servers int
}

// Step splits the seconds of one step. Each part is what the earlier ones do not hide.
type Step struct {
	// Compute includes the wait for the slowest GPU.
	Compute float64
	// Network is the exchange of gradients, inside nodes and between them.
	Network float64
	// Input is the CPUs' decoding, and Storage the reading.
	Input, Storage float64
}

// Seconds returns the step's time.
func (s Step) Seconds() float64 { return step.Parts(s).Total() }

// Plan is how a job runs on a placement with nothing else running and the storage healthy.
type Plan struct {
	// Job has its defaults filled in.
	Job  Job
	Step Step
	// Samples is the number in a step, over all GPUs.
	Samples float64
	// Loads are for each step. Alone, the job never asks more of a resource than it has.
	Loads []Load
	// Cached is the share of its samples that the page cache serves.
	Cached float64

	machine *Machine
	hosts   []host
	terms   step.Terms
	slowest *models.GPUType
	// computing is the energy, in joules above idle, of a step.
	computing float64
	idle      models.Watts
}

// host is a job's parts on one node, added up.
type host struct {
	node, gpus, servers int
	// oldNVLink marks GPUs whose software made little use of it.
	oldNVLink bool
}

// Plan returns how job runs on parts. It refuses a batch that does not fit.
func (m *Machine) Plan(job Job, parts []Part) (*Plan, error) {
	job, err := job.Resolved()
	if err != nil {
		return nil, err
	}
	p := &Plan{Job: job, machine: m, hosts: make([]host, 0, len(parts))}
	if err := p.compute(parts); err != nil {
		return nil, err
	}
	l := loads{list: make([]Load, 0, len(p.hosts)+2)}
	p.exchange(&l)
	p.input(&l)
	p.Loads, p.Step = l.list, Step(p.terms.Parts())
	for _, load := range p.Loads { // gradients and samples may fill a link together that neither fills alone
		p.Step = p.Step.stretched(load.Use/m.capacities[load.Resource], load)
	}
	return p, nil
}

// compute gathers the parts by node, and takes the pace of the slowest GPU.
func (p *Plan) compute(parts []Part) error {
	c, job := p.machine.cluster, &p.Job
	_, _, slowdown := job.Launch.cost(p.machine.launch)
	if byNode := func(a, b Part) int { return a.Node - b.Node }; !slices.IsSortedFunc(parts, byNode) {
		parts = slices.SortedStableFunc(slices.Values(parts), byNode)
	}
	var last *models.GPUType
	var alone float64
	for _, part := range parts {
		if part.Node < 0 || part.Node >= len(c.Nodes) || part.GPUs < 0 || part.Servers < 0 ||
			part.GPUs > 0 && (part.Group < 0 || part.Group >= len(c.Nodes[part.Node].GPUs) || part.GPUs > c.Nodes[part.Node].GPUs[part.Group].Count) {
			return fmt.Errorf("cluster %s has no room for the placement %+v", c.Name, part)
		} else if part.GPUs == 0 && (part.Servers == 0 || job.Sync != ParameterServers) {
			continue
		}
		if len(p.hosts) == 0 || p.hosts[len(p.hosts)-1].node != part.Node {
			p.hosts = append(p.hosts, host{node: part.Node})
		}
		h := &p.hosts[len(p.hosts)-1]
		if h.gpus, h.servers = h.gpus+part.GPUs, h.servers+part.Servers; part.GPUs == 0 {
			continue
		}
		gpu, count := c.Nodes[part.Node].GPUs[part.Group].Type, float64(part.GPUs)
		if gpu != last {
			if err := job.Model.CheckFits(gpu, job.Batch, job.Precision); err != nil {
				return err
			}
			last, alone = gpu, slowdown*job.Model.Alone(gpu, job.Batch, job.Precision)
		}
		h.oldNVLink = gpu.NVLink > 0 && gpu.Tensor == 0 && len(c.Nodes[part.Node].GPUs) == 1
		if p.terms.GPUs += count; alone > p.terms.Compute {
			p.terms.Compute, p.slowest = alone, gpu
		}
		p.idle += models.Watts(count) * gpu.IdlePower
		p.computing += count * alone * max(float64(gpu.BusyPower)*float64(gpu.PowerLimit)-float64(gpu.IdlePower), 0)
	}
	if p.terms.GPUs == 0 {
		return errors.New("the placement has no GPU to train on")
	}
	p.Samples, p.terms.Nodes = p.terms.GPUs*float64(job.Batch), float64(len(p.hosts))
	return nil
}

// stretched returns s made to last so many seconds, if that is longer, by a wait for the resource of load.
func (s Step) stretched(seconds float64, load Load) Step {
	if extra := seconds - s.Seconds(); extra > 0 {
		storage := extra * load.Storage / load.Use
		s.Network, s.Storage = s.Network+extra-storage, s.Storage+storage
	}
	return s
}

// Power returns the mean draw of the job's GPUs while a step takes so many seconds. A GPU that waits is idle.
func (p *Plan) Power(seconds float64) models.Watts { return p.idle + models.Watts(p.computing/seconds) }

// EpochSteps returns the steps of one pass over the data, after which a job is no longer Cold.
func (p *Plan) EpochSteps() float64 { return p.Job.Model.Data.Samples / p.Samples }

// StartUp returns what comes before the first step: a fixed wait, and every node's reading of the image, if any.
// Workers and parameter servers start together.
func (p *Plan) StartUp() (wait time.Duration, image Burst) {
	nodes := make([]int, len(p.hosts))
	for i, h := range p.hosts {
		nodes[i] = h.node
	}
	wait, image, _ = p.machine.Start(p.Job.Launch, nodes)
	return wait, image
}

// Checkpoint returns the writing of one checkpoint, by the job's first node.
func (p *Plan) Checkpoint() Burst {
	var l loads
	m := p.machine
	m.transfer(&l, p.hosts[0].node, float64(p.Job.Model.Checkpoint()), float64(m.healthy.Read/m.healthy.Write))
	return m.burst(l)
}

// Restore returns the reading of a checkpoint by the job's first node, which passes it on.
func (p *Plan) Restore() Burst {
	var l loads
	p.machine.transfer(&l, p.hosts[0].node, float64(p.Job.Model.Checkpoint()), 1)
	return p.machine.burst(l)
}
