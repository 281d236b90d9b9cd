package probe

import (
	"unsafe"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

func (r *rig) launch(kernel string, stream int, blocks, threads uint32, values [3]uint64) {
	r.arguments.values = values
	must(r.cu.Launch(r.kernels[kernel], blocks, 1, 1, threads, 1, 1, 0, r.streams[stream], unsafe.Pointer(&r.arguments.pointers), 0), "cuLaunchKernel")
}

// flopPerRound is the work of one round of burn on the whole GPU.
func (r *rig) flopPerRound() float64 {
	return float64(r.gpu.CUDA.Multiprocessors) * blocksEach * blockThreads * driver.FLOPPerRound
}

// issue starts one operation. The probes never read what they copy or compute, so they share the buffers freely.
func (r *rig) issue(op samples.Op) {
	n, stream := uint64(op.Work), r.streams[op.Stream]
	switch op.Kind {
	case samples.In:
		must(r.cu.CopyIn(r.a, r.source, n, stream), "cuMemcpyHtoDAsync")
	case samples.Out:
		must(r.cu.CopyOut(r.sink, r.b, n, stream), "cuMemcpyDtoHAsync")
	case samples.Spin:
		r.launch("spin", op.Stream, 1, 1, [3]uint64{uint64(op.Work * 1e9)})
	case samples.FP32:
		blocks := uint32(r.gpu.CUDA.Multiprocessors * blocksEach)
		r.launch("burn", op.Stream, blocks, blockThreads, [3]uint64{uint64(r.a), max(uint64(op.Work/r.flopPerRound()), 1)})
	case samples.Memory: // it reads half of its work and writes half
		vectors := n / 2 / driver.VectorBytes
		r.launch("move", op.Stream, uint32((vectors+blockThreads-1)/blockThreads), blockThreads, [3]uint64{uint64(r.b), uint64(r.a), vectors})
	}
}

// begin starts the GPU's stopwatch, stop stops it on the first n streams, and elapsed waits for one of them.
func (r *rig) begin() { must(r.cu.Record(r.start, r.streams[0]), "cuEventRecord") }

func (r *rig) stop(n int) {
	for i := range n {
		must(r.cu.Record(r.ends[i], r.streams[i]), "cuEventRecord")
	}
}

func (r *rig) elapsed(stream int) float64 { return r.between(r.start, r.ends[stream]) }

func (r *rig) between(from, to driver.Event) float64 {
	var milliseconds float32
	must(r.cu.WaitEvent(from), "cuEventSynchronize")
	must(r.cu.WaitEvent(to), "cuEventSynchronize")
	must(r.cu.Elapsed(&milliseconds, from, to), "cuEventElapsedTime")
	if !(milliseconds > 0) {
		fail("the GPU timed a probe at %g ms", milliseconds)
	}
	return float64(milliseconds) / 1000
}
