// Package step is the equation for one step of synchronous, data-parallel training.
// Prediction from presets and fitting to measurements both use it. docs/hardware.md explains each term.
package step

import (
	"math"
	"time"
)

// The equation's constants. The shapes were chosen, and the rest fitted, on the public measurements.
const (
	// backward is the share of the computing behind which gradients can travel.
	backward = 2.0 / 3
	// The exponents of the soft maxima.
	overlapSharpness, inputSharpness, linkSharpness = 6, 4, 4
	// crowdedFrom is the number of nodes beyond which one measured system slowed sharply.
	crowdedFrom = 16
	// hop is the software's time for each stage of an exchange, fitted to DeepBench's small all-reduces.
	hop = 8 * time.Microsecond
)

// Terms are the times, in seconds, and the shares from which a step's time follows.
type Terms struct {
	GPUs, Nodes float64
	// Compute is the step of one GPU alone.
	Compute float64
	// Straggle lengthens Compute, since all wait for the slowest GPU.
	Straggle float64
	// Inside and Between are for the gradients to cross the slowest link inside a node, and between nodes.
	// Staged says that they do one after the other, as with parameter servers.
	Inside, Between, Latency float64
	Staged                   bool
	// Rounded takes a soft maximum of the two, so that a fit has a slope in both.
	Rounded bool
	// Tail is the odds that a gradient is ready too late to be hidden.
	Tail float64
	// Crowd is the loss for each doubling of nodes beyond crowdedFrom.
	Crowd float64
	// Decode and Fetch are for the busiest node to prepare its samples and to read them.
	Decode, Fetch float64
	// Contend scales the delay while decoding and the exchange both need the CPUs.
	Contend float64
}

// Parts splits a step's time. Each part is what the earlier ones do not hide.
type Parts struct{ Compute, Network, Input, Storage float64 }

// Total returns the step's time.
func (p Parts) Total() float64 { return p.Compute + p.Network + p.Input + p.Storage }

// Exchange returns the time of the gradients' exchange with nothing to hide it.
func (t *Terms) Exchange() float64 {
	if t.Staged {
		return t.Inside + t.Between + t.Latency
	} else if t.Rounded {
		return t.Inside + excess(t.Inside, t.Between, linkSharpness) + t.Latency
	}
	return max(t.Inside, t.Between) + t.Latency
}

// Parts solves the equation.
func (t *Terms) Parts() Parts {
	// The slowest of n normal draws lies about sqrt(log n) deviations out.
	compute := t.Compute * (1 + t.Straggle*math.Sqrt(math.Log2(t.GPUs)))
	exchange := t.Exchange()
	late := exchange * t.Tail / (1 + t.Tail)
	synced := compute + excess(backward*compute, exchange-late, overlapSharpness) + late
	if t.Nodes > crowdedFrom {
		synced *= 1 + t.Crowd*math.Log2(t.Nodes/crowdedFrom)
	}
	decoded := synced + t.Contend*t.Decode*min(exchange/synced, 1)
	decoded += excess(decoded, t.Decode, inputSharpness)
	return Parts{compute, synced - compute, decoded - synced, excess(decoded, t.Fetch, inputSharpness)}
}

// excess returns by how much the soft maximum of a and b exceeds a.
func excess(a, b float64, sharpness int) float64 {
	if b == 0 {
		return 0
	}
	high, power := max(a, b), 1.0
	for range sharpness {
		power *= min(a, b) / high
	}
	return high*math.Exp(math.Log(1+power)/float64(sharpness)) - a
}

// Ring returns the bytes that each of n members of a ring sends for each byte that they all-reduce.
func Ring(n int) float64 { return 2 * float64(n-1) / float64(n) }

// Served returns the bytes that a node sends for each byte of gradient, when it holds a share of the
// parameters and so many nodes have workers. A node adds up its own GPUs' gradients first.
func Served(share float64, workers int, works bool) float64 {
	if works {
		return 1 - share + share*float64(workers-1)
	}
	return share * float64(workers)
}

// Latency returns the time for a ring to exchange nothing. A hop already covers the latency of a fast network.
func Latency(gpus, nodes int, network time.Duration) float64 {
	return 2*float64(gpus-1)*hop.Seconds() + 2*float64(nodes-1)*max(network-hop, 0).Seconds()
}
