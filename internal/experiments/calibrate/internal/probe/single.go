package probe

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// batchTime is how long one repeat should take, in seconds. Events are good to half a microsecond.
const batchTime = 0.02

// full runs every probe of one GPU. Its buffers are far larger than any GPU's cache.
func (c *child) full() {
	c.withRigs(1024*mib, func(rigs []*rig) {
		r := rigs[0]
		r.step("FP32 rate, with power and clocks")
		flops := r.hold(c.Pace.Hold)
		r.step("memory bandwidth")
		r.rate(samples.Memory, 2*r.size)
		r.step("copies by size")
		var in, out float64
		for size := uint64(4096); size <= r.large; size *= 4 {
			in, out = r.rate(samples.In, size), r.rate(samples.Out, size)
		}
		r.step("copies both ways, and with other host memory")
		r.duplex(in, out)
		r.pageable()
		r.farCopies()
		r.step("launches")
		r.launches()
		r.step("overlap of copies and kernels")
		r.warm()
		r.play(samples.Overlap, r.overlap(in, out, flops), c.Pace.Repeats)
		r.step("the closing check")
		r.play(samples.Check, r.pipeline(in, flops), c.Pace.Repeats)
		r.falseDependencies()
	})
}

// brief checks one more GPU of a type that has had the full set, to show one that is slow.
func (c *child) brief() {
	c.Pace.Repeats = max(c.Pace.Repeats/3, 5)
	c.withRigs(1024*mib, func(rigs []*rig) {
		r := rigs[0]
		r.step("FP32 rate, memory bandwidth and large copies")
		r.hold(0)
		r.rate(samples.Memory, 2*r.size)
		r.rate(samples.In, r.large)
		r.rate(samples.Out, r.large)
	})
}

func (c *child) queues() {
	c.withRigs(64*mib, func(rigs []*rig) { rigs[0].falseDependencies() })
}

func (r *rig) step(text string) { r.send(message{Step: fmt.Sprintf("GPU %d: %s", r.gpu.Index, text)}) }

// repeat takes n timings after one that is thrown away, reports them, and returns their median.
func (r *rig) repeat(s samples.Series, n int, once func() float64) float64 {
	once()
	for range n {
		s.Seconds = append(s.Seconds, once())
		r.send(message{})
	}
	r.report(s)
	return samples.Median(s.Seconds)
}

func (r *rig) report(s samples.Series) {
	s.GPU, s.Queues = r.gpu.Index, r.Queues
	for i, seconds := range s.Seconds { // more digits would only be noise in the file
		s.Seconds[i], _ = strconv.ParseFloat(strconv.FormatFloat(seconds, 'g', 6, 64), 64)
	}
	r.send(message{Series: &s})
}

// batch returns the seconds for each of n calls in a row on the first stream. They are queued behind a kernel
// that waits, so that the GPU is timed and not the host's issue.
func (r *rig) batch(n int, call func()) float64 {
	r.issue(samples.Op{Kind: samples.Spin, Work: 200e-6 + float64(n)*30e-6})
	r.begin()
	for range n {
		call()
	}
	r.stop(1)
	return r.elapsed(0) / float64(n)
}

// fit returns how many calls of so many seconds make a batch.
func fit(seconds float64) int { return int(min(math.Ceil(batchTime/seconds), 64)) }

// batches times a call in batches, and returns its work in a second.
func (r *rig) batches(s samples.Series, call func()) float64 {
	r.batch(1, call)
	n := fit(r.batch(1, call))
	return s.Work / r.repeat(s, r.Pace.Repeats, func() float64 { return r.batch(n, call) })
}

func (r *rig) rate(probe samples.Probe, bytes uint64) float64 {
	op := samples.Op{Kind: probe, Work: float64(bytes)}
	return r.batches(samples.Series{Probe: probe, Work: op.Work}, func() { r.issue(op) })
}

// burn returns the work of an FP32 kernel that takes about so long.
func (r *rig) burn(flops, seconds float64) float64 {
	return max(math.Round(flops*seconds/r.flopPerRound()), 1) * r.flopPerRound()
}

// warm computes for a second, since an idle GPU runs at a low clock. It returns the rate that it reached.
func (r *rig) warm() (flops float64) {
	op := samples.Op{Kind: samples.FP32, Work: 16 * r.flopPerRound()}
	for spent, n := 0.0, 0; spent < 1 && n < 200; n++ {
		seconds := r.batch(1, func() { r.issue(op) })
		spent, flops = spent+seconds, op.Work/seconds
		op.Work = min(r.burn(flops, 0.1), 16*op.Work, math.MaxInt32*r.flopPerRound())
		r.send(message{})
	}
	return flops
}

// hold keeps the GPU at full FP32 load, and returns its rate. The first third is thrown away: power is a
// mean over a second on newer GPUs, and a capped clock takes as long to settle.
func (r *rig) hold(total time.Duration) float64 {
	const each = 100 * time.Millisecond // short of any display's watchdog
	op := samples.Op{Kind: samples.FP32, Work: r.burn(r.warm(), each.Seconds())}
	s := samples.Series{Probe: samples.FP32, Work: op.Work}
	// Some kernels are always queued, since a reading can take longer than one, and a gap would lower the power.
	const ahead = 4
	kernels, mark := max(int(total/each), 9), func(i int) driver.Event { return r.ends[i%streams] }
	must(r.cu.Record(mark(0), r.streams[0]), "cuEventRecord")
	for i, issued := 0, 0; i < kernels; i++ {
		for ; issued < min(i+ahead, kernels); issued++ {
			r.issue(op)
			must(r.cu.Record(mark(issued+1), r.streams[0]), "cuEventRecord")
		}
		var m message
		if r.meter != nil && total > 0 && 3*i >= kernels && issued < kernels {
			m.At, m.Reading = &r.gpu.Index, new(r.meter.read(r.began))
		}
		if seconds := r.between(mark(i), mark(i+1)); 3*i >= kernels {
			s.Seconds = append(s.Seconds, seconds)
		}
		r.send(m)
	}
	r.report(s)
	return op.Work / samples.Median(s.Seconds)
}

// duplex times each direction while the other, which is given twice as long to do, is busy throughout.
func (r *rig) duplex(in, out float64) {
	work := float64(r.large)
	n := fit(work / min(in, out))
	for _, way := range [][3]samples.Probe{{samples.DuplexIn, samples.In, samples.Out}, {samples.DuplexOut, samples.Out, samples.In}} {
		r.repeat(samples.Series{Probe: way[0], Work: work}, r.Pace.Repeats, func() float64 {
			r.begin()
			for i := range 2 * n {
				if r.issue(samples.Op{Kind: way[2], Stream: 1, Work: work}); i < n {
					r.issue(samples.Op{Kind: way[1], Work: work})
				}
			}
			r.stop(2)
			r.elapsed(1)
			return r.elapsed(0) / float64(n)
		})
	}
}

// pageable times copies of ordinary memory. The host stages them itself, so they are not queued behind a kernel.
func (r *rig) pageable() {
	memory, err := driver.Pageable(int(r.large))
	if err != nil {
		fail("getting host memory: %w", err)
	}
	r.withHost(memory, func() {
		for _, way := range [][2]samples.Probe{{samples.PageableIn, samples.In}, {samples.PageableOut, samples.Out}} {
			r.repeat(samples.Series{Probe: way[0], Work: float64(r.large)}, r.Pace.Repeats, func() float64 {
				r.begin()
				r.issue(samples.Op{Kind: way[1], Work: float64(r.large)})
				r.stop(1)
				return r.elapsed(0)
			})
		}
	})
}

func (r *rig) farCopies() {
	if len(r.far) == 0 || !driver.RunOn(r.far) {
		return
	}
	memory := r.pinned()
	driver.RunOn(r.near)
	r.withHost(memory, func() {
		for _, way := range [][2]samples.Probe{{samples.FarIn, samples.In}, {samples.FarOut, samples.Out}} {
			op := samples.Op{Kind: way[1], Work: float64(r.large)}
			r.batches(samples.Series{Probe: way[0], Work: op.Work}, func() { r.issue(op) })
		}
	})
}

func (r *rig) withHost(memory driver.HostAddress, do func()) {
	source, sink := r.source, r.sink
	r.source, r.sink = memory, memory
	do()
	r.source, r.sink = source, sink
}

func (r *rig) launches() {
	const n = 200 // well within a queue, so that no launch waits for room
	empty := samples.Op{Kind: samples.Spin}
	r.repeat(samples.Series{Probe: samples.Launch}, r.Pace.Repeats, func() float64 {
		r.begin()
		for range n {
			r.issue(empty)
		}
		r.stop(1)
		return r.elapsed(0) / n
	})
	r.repeat(samples.Series{Probe: samples.RoundTrip}, r.Pace.Repeats, func() float64 {
		began := time.Now()
		for range n {
			r.issue(empty)
			must(r.cu.WaitStream(r.streams[0]), "cuStreamSynchronize")
		}
		return time.Since(began).Seconds() / n
	})
}

// play times a whole program. The end is stamped after all is issued, so that no event stands between kernels in a queue.
func (r *rig) play(probe samples.Probe, program []samples.Op, repeats int) {
	used := 1 + slices.MaxFunc(program, func(a, b samples.Op) int { return a.Stream - b.Stream }).Stream
	r.repeat(samples.Series{Probe: probe, Program: program}, repeats, func() (seconds float64) {
		r.begin()
		for _, op := range program {
			r.issue(op)
		}
		r.stop(used)
		for stream := range used {
			seconds = max(seconds, r.elapsed(stream))
		}
		return seconds
	})
}
