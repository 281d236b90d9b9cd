package balance

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// Streams is the false-dependency experiment: the same few operations on each of some streams of one GPU.
type Streams struct {
	GPU              *models.GPUType
	Streams, Kernels int
	KernelTime       time.Duration
	// Queues and CopyEngines, if set, replace the GPU's.
	Queues, CopyEngines int
	Order               device.Order
	// Multiprocessors is what each kernel takes. With 0 it is one thread.
	Multiprocessors int
	// CopyTime, if set, adds a copy in before each stream's kernels and a copy out after, each this long from pinned memory.
	CopyTime time.Duration
	Pageable bool
	// DefaultStream gives the middle stream's work to CUDA's default stream.
	DefaultStream bool
}

// StreamsResult is how that went.
type StreamsResult struct {
	GPU         string  `json:"gpu"`
	Queues      int     `json:"queues"`
	CopyEngines int     `json:"copy_engines"`
	Makespan    float64 `json:"makespan_s"`
	// Sequential is the sum of the operations' times.
	Sequential float64 `json:"sequential_s"`
	// Rule is what the formula for small kernels gives, where it applies.
	Rule float64 `json:"rule_s,omitempty"`
	// Held counts the operations that stood behind another stream's in a queue.
	Held  int      `json:"held_operations"`
	Notes []string `json:"notes"`

	Timeline *Timeline `json:"-"`
	// From is for the caller to complete, before Save.
	From findings.Provenance `json:"-"`
}

const mostOperations = 1_000_000

// Run plays the program.
func (s Streams) Run(ctx context.Context) (*StreamsResult, error) {
	gpu := *s.GPU
	gpu.WorkQueues, gpu.CopyEngines = cmp.Or(s.Queues, gpu.WorkQueues), cmp.Or(s.CopyEngines, gpu.CopyEngines)
	if s.Streams < 1 || s.Kernels < 1 || s.Kernels > mostOperations/s.Streams {
		return nil, fmt.Errorf("%d streams of %d kernels cannot be run: give 1 to %s kernels in all", s.Streams, s.Kernels, quantity.Commas(mostOperations))
	}
	spans, err := device.Play(ctx, &gpu, s.program(&gpu))
	if err != nil {
		return nil, err
	}
	r := &StreamsResult{GPU: gpu.Name, Queues: gpu.WorkQueues, CopyEngines: gpu.CopyEngines, From: findings.NewProvenance("")}
	for _, span := range spans {
		r.Makespan, r.Sequential = max(r.Makespan, span.End.Seconds()), r.Sequential+span.End.Sub(span.Start).Seconds()
		if span.Held > 0 {
			r.Held++
		}
	}
	if s.CopyTime == 0 && s.Multiprocessors == 0 && !s.DefaultStream && s.Streams <= gpu.ResidentKernels {
		if r.Rule = float64(s.Kernels) * s.KernelTime.Seconds(); s.Order == device.DepthFirst {
			r.Rule = float64((s.Streams+r.Queues-1)/r.Queues*(s.Kernels-1)+1) * s.KernelTime.Seconds()
		}
	}
	r.Notes = append([]string{"Streams are assumed to take the work queues in turn; NVIDIA does not document it."},
		assumed([]*models.GPUType{&gpu}, "launch_cost")...)
	r.Timeline = streamsTimeline(s, r, spans)
	return r, nil
}

func (s Streams) program(gpu *models.GPUType) []device.Op {
	var steps []device.Op
	for range s.Kernels {
		steps = append(steps, device.Op{Kind: device.Kernel, Time: s.KernelTime, Multiprocessors: s.Multiprocessors})
	}
	if s.CopyTime > 0 {
		bytes := models.Bytes(min(max(s.CopyTime-gpu.CopyLatency, 0).Seconds()*float64(gpu.PinnedBandwidth), 1<<62))
		steps = append([]device.Op{{Kind: device.CopyIn, Bytes: bytes, Pageable: s.Pageable}}, steps...)
		steps = append(steps, device.Op{Kind: device.CopyOut, Bytes: bytes, Pageable: s.Pageable})
	}
	program := make([]device.Op, s.Streams*len(steps))
	for i := range program {
		stream, step := i/len(steps), i%len(steps)
		if s.Order == device.BreadthFirst {
			stream, step = i%s.Streams, i/s.Streams
		}
		program[i] = steps[step]
		if program[i].Stream = stream + 1; s.DefaultStream && stream == s.Streams/2 {
			program[i].Stream = device.DefaultStream
		}
	}
	return program
}
