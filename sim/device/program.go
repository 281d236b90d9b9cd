// Package device runs work on GPUs over time: streams, hardware work queues, multiprocessors, copy
// engines, GPU memory, the host's issue of each operation, and shared PCIe and network links.
// Play runs a plain program on one GPU. Simulate runs iterative tasks under a Balancer.
//
// It omits thread blocks (a kernel starts when all the multiprocessors that it needs are free), caches,
// copies between GPUs, the link between sockets, and the limits of the host's memory.
package device

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dryrack.example/dryrack/models"
)

// Kind is a kind of operation.
type Kind uint8

// The kinds of operation.
const (
	Kernel  Kind = iota
	CopyIn       // from the host to a GPU
	CopyOut      // from a GPU to the host
	Send         // from one node's host to another's
)

func (k Kind) String() string { return [...]string{"kernel", "copy in", "copy out", "network"}[k] }

// DefaultStream is CUDA's legacy default stream. Work in it waits for all that was issued to the
// GPU before, and holds back all that is issued after. Other streams are numbered from 1.
const DefaultStream = 0

// Op is one call of a program.
type Op struct {
	Kind   Kind
	Stream int
	// Time and Multiprocessors are a kernel's. With 0 it is too small to keep another kernel out.
	Time            time.Duration
	Multiprocessors int
	// Bytes and Pageable are a copy's. A copy of pageable memory overlaps nothing, and the host waits for it.
	Bytes    models.Bytes
	Pageable bool
}

// Span is an operation that has ended.
type Span struct {
	Kind Kind
	// Node is an index into the cluster's nodes, and GPU is one among that node's GPUs. A Send has those of the end
	// that is not the task's receiving node, and a GPU of -1 if it is for the whole node.
	Node, GPU int
	Stream    int
	// Queue is a kernel's work queue or a copy's engine, from 0.
	Queue int
	// Job is an index into the jobs, and Iteration counts from 0. State marks a transfer of the task's state.
	Job, Iteration int
	State          bool
	Bytes          models.Bytes
	// Ready is when the host had issued it and its stream had reached it. Held is how much longer it then
	// stood behind other streams' work in its queue.
	Ready, Start, End models.Time
	Held              time.Duration
}

// Play runs a program, which one host thread issues in order, on a GPU that has its link to itself.
// It returns a span for each operation, in the same order.
func Play(ctx context.Context, t *models.GPUType, program []Op) ([]Span, error) {
	if err := checkType(t); err != nil {
		return nil, err
	}
	spans := make([]Span, len(program))
	m := &machine{}
	m.ended = func(o *op) { spans[o.serial-1] = o.span(m.now) }
	host := &thread{gpu: newGPU(t, 0, 0)}
	streams := map[int]*stream{}
	for i, call := range program {
		switch {
		case call.Kind > CopyOut || call.Stream < 0 || call.Time < 0 || call.Bytes < 0:
			return nil, fmt.Errorf("operation %d must be a kernel or a copy, with no negative stream, time or size", i+1)
		case call.Multiprocessors < 0 || call.Multiprocessors > t.Multiprocessors:
			return nil, fmt.Errorf("a kernel needs %d multiprocessors, and a %s has %d", call.Multiprocessors, t.Name, t.Multiprocessors)
		case streams[call.Stream] == nil:
			streams[call.Stream] = &stream{host: host, number: call.Stream, queue: max(call.Stream-1, 0) % t.WorkQueues}
		}
		o := m.newOp(call.Kind, call.Bytes)
		o.duration, o.multiprocessors, o.pageable = call.Time, call.Multiprocessors, call.Pageable && call.Kind != Kernel
		m.submit(o, streams[call.Stream])
	}
	for steps := 0; m.settle() != models.Never; steps++ {
		if steps%checkEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		m.advance(m.timers.Next())
	}
	if m.live > 0 {
		return nil, errTooLong
	}
	return spans, nil
}

// checkEvery is the number of instants between looks at the context.
const checkEvery = 4096

var errTooLong = errors.New("this would take longer than the 292 years that the clock holds: check the units")

func checkType(t *models.GPUType) error {
	switch {
	case t.Memory <= 0 || t.FP32 <= 0 || t.MemoryBandwidth <= 0 || t.PinnedBandwidth <= 0 || t.PageableBandwidth <= 0 ||
		t.Multiprocessors < 1 || t.ResidentKernels < 1 || t.CopyEngines < 1 || t.CopyLatency < 0 || t.LaunchCost < 0:
		return fmt.Errorf("the GPU type %q lacks a size, a rate or a count: start from a preset", t.Name)
	case t.WorkQueues < 1 || t.WorkQueues > t.MaxWorkQueues:
		return fmt.Errorf("a %s can use 1 to %d work queues, not %d", t.Name, t.MaxWorkQueues, t.WorkQueues)
	}
	return nil
}
