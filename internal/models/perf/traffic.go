package perf

import (
	"dryrack.example/dryrack/internal/models/perf/internal/step"
)

// Figures rounded from fits to the public measurements of training. docs/hardware.md gives the origin of each.
const (
	straggle, tail, contend = 0.028, 0.06, 0.65
	// crowd is not seen on most systems, so it enters only the range.
	crowd = 0.002
	// insideShare is how much of an idle node's all-reduce bandwidth training gets, and oldNVLinkShare that on a DGX-1.
	insideShare, oldNVLinkShare = 0.5, 0.07
)

// readers is the assumed number of files that each GPU's input pipeline opens at once.
const readers = 4

// exchange sets the terms and the loads of the gradients.
func (p *Plan) exchange(l *loads) {
	m, t, gpus := p.machine, &p.terms, int(p.terms.GPUs)
	t.Straggle, t.Tail, t.Crowd, t.Contend, t.Staged = straggle, tail, crowd, contend, p.Job.Sync == ParameterServers
	t.Latency = step.Latency(gpus, len(p.hosts), m.network.Latency)
	gradient, traffic := float64(p.Job.Model.Gradient()), p.Job.Model.Traffic
	servers, workers := p.placeServers()
	type onLeaf struct{ servers, workers int }
	leaves := map[int]onLeaf{}
	for _, h := range p.hosts {
		n := &m.nodes[h.node]
		inside, between := step.Ring(gpus), step.Ring(gpus)
		if t.Staged {
			inside, between = step.Ring(max(h.gpus, 1)), step.Served(float64(h.servers)/float64(servers), workers, h.gpus > 0)
		}
		if share := insideShare; h.gpus > 1 {
			if h.oldNVLink {
				share = oldNVLinkShare
			}
			t.Inside = max(t.Inside, inside*gradient*traffic/(share*float64(n.AllReduce)))
		}
		if len(p.hosts) == 1 {
			return
		}
		// A job uses the adapters beside its GPUs.
		adapters := n.Adapters
		if h.gpus > 0 {
			adapters = (h.gpus*n.Adapters + n.gpus - 1) / n.gpus
		}
		bytes := between * gradient
		busy := bytes * max(traffic/float64(m.network.AllReduce), 1/float64(m.network.Bandwidth))
		t.Between = max(t.Between, busy/float64(adapters))
		l.add(Load{Resource: m.Adapter(h.node), Amount: bytes, Use: busy * float64(m.network.Bandwidth)})
		leaves[n.leaf] = onLeaf{leaves[n.leaf].servers + h.servers, leaves[n.leaf].workers + min(h.gpus, 1)}
	}
	if len(leaves) == 1 {
		return
	}
	for _, h := range p.hosts {
		leaf := m.nodes[h.node].leaf
		on, first := leaves[leaf]
		if delete(leaves, leaf); !first {
			continue
		}
		bytes := step.Ring(gpus) * gradient // the ring leaves each leaf once
		if t.Staged {
			here := float64(on.servers) / float64(servers)
			bytes = gradient * (float64(on.workers)*(1-here) + float64(workers-on.workers)*here)
		}
		t.Between = max(t.Between, bytes/float64(m.uplinks[leaf]))
		l.add(Load{Resource: m.Uplink(leaf), Amount: bytes, Use: bytes})
	}
}

// placeServers deals out the job's parameter servers, unless the placement has them. It counts them, and the nodes with workers.
func (p *Plan) placeServers() (servers, workers int) {
	for _, h := range p.hosts {
		servers, workers = servers+h.servers, workers+min(h.gpus, 1)
	}
	if servers > 0 || p.Job.Sync != ParameterServers {
		return servers, workers
	}
	if servers = p.Job.Servers; servers == 0 {
		servers = workers
	}
	for i := range p.hosts {
		if p.hosts[i].servers = servers / workers; i < servers%workers {
			p.hosts[i].servers++
		}
	}
	return servers, workers
}

// input sets the terms and the loads of the samples. Each node keeps to its own shard of the data.
func (p *Plan) input(l *loads) {
	if p.Job.Data == Synthetic {
		return
	}
	m, t, data, batch := p.machine, &p.terms, &p.Job.Model.Data, float64(p.Job.Batch)
	var reads loads
	for _, h := range p.hosts {
		if h.gpus == 0 {
			continue
		}
		n, samples, cached := &m.nodes[h.node], batch*float64(h.gpus), 0.0
		share := float64(h.gpus) / float64(n.gpus)
		if p.Job.Exclusive {
			share = 1
		}
		t.Decode = max(t.Decode, samples*data.Decode/(share*float64(n.Decode)))
		if !p.Job.Cold {
			shard := data.Samples * float64(data.SampleSize) * float64(h.gpus) / t.GPUs
			cached = min(share*float64(n.cache)/shard, 1)
		}
		p.Cached += cached * samples / p.Samples
		m.transfer(&reads, h.node, (1-cached)*samples*float64(data.SampleSize), 1)
		if p.Job.Data == Files {
			opens := (1 - cached) * samples
			reads.add(Load{StorageIndex, opens, opens, opens})
			t.Fetch = max(t.Fetch, (1-cached)*batch*m.storage.OpenLatency.Seconds()/readers)
		}
	}
	t.Fetch = max(t.Fetch, m.burst(reads).Seconds)
	for _, load := range reads.list {
		l.add(load)
	}
}
