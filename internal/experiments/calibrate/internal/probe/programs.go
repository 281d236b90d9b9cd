package probe

import (
	"fmt"
	"math"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// overlap is four streams of a copy in, a kernel and a copy out, all of one length. With two copy engines it
// takes half as long as in one stream.
func (r *rig) overlap(in, out, flops float64) (program []samples.Op) {
	seconds := float64(r.large) / max(in, out)
	for stream := range 4 {
		program = append(program,
			samples.Op{Kind: samples.In, Stream: stream, Work: math.Floor(in*seconds/4096) * 4096},
			samples.Op{Kind: samples.FP32, Stream: stream, Work: r.burn(flops, seconds)},
			samples.Op{Kind: samples.Out, Stream: stream, Work: math.Floor(out*seconds/4096) * 4096})
	}
	return program
}

// pipeline is the closing check: twelve chunks, double-buffered, of sizes that no probe used. Each stream waits
// for its own copies and kernels in turn, so an error in any of their rates shows.
func (r *rig) pipeline(in, flops float64) (program []samples.Op) {
	for chunk := range 12 {
		bytes, stream := float64(r.large/16)*float64(5+2*(chunk%3)), chunk%2
		program = append(program,
			samples.Op{Kind: samples.In, Stream: stream, Work: bytes},
			samples.Op{Kind: samples.FP32, Stream: stream, Work: r.burn(flops, bytes/in)},
			samples.Op{Kind: samples.Out, Stream: stream, Work: bytes / 2})
	}
	return program
}

// falseDependencies is NVIDIA's Hyper-Q experiment: 32 streams of two one-thread kernels of 10 ms.
func (r *rig) falseDependencies() {
	if r.Queues == 0 {
		r.step("false dependencies with the default queues")
	} else {
		r.step(fmt.Sprintf("false dependencies with queues set to %d", r.Queues))
	}
	var depth, breadth []samples.Op
	for i := range 2 * streams {
		depth = append(depth, samples.Op{Kind: samples.Spin, Stream: i / 2, Work: 0.01})
		breadth = append(breadth, samples.Op{Kind: samples.Spin, Stream: i % streams, Work: 0.01})
	}
	r.play(samples.Depth, depth, max(r.Pace.Repeats/3, 5))
	r.play(samples.Breadth, breadth, max(r.Pace.Repeats/3, 5))
}
