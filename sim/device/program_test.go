package device_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// toy copies a byte in a nanosecond, or in two from pageable memory, and has no overheads.
func toy(queues, engines int) *models.GPUType {
	t := models.GPUPreset("p100-pcie")
	t.WorkQueues, t.CopyEngines, t.Multiprocessors, t.LaunchCost, t.CopyLatency = queues, engines, 4, 0, 0
	t.PinnedBandwidth, t.PageableBandwidth = models.GBps, models.GBps/2
	return t
}

func starts(t *testing.T, gpu *models.GPUType, program ...device.Op) (times []int) {
	spans, err := device.Play(t.Context(), gpu, program)
	require.NoError(t, err)
	for _, s := range spans {
		times = append(times, int(s.Start))
	}
	return times
}

func kernel(stream, multiprocessors int) device.Op {
	return device.Op{Stream: stream, Time: 10, Multiprocessors: multiprocessors}
}

func TestCUDARules(t *testing.T) {
	a, b, c := kernel(1, 0), kernel(2, 0), kernel(3, 0)
	pinned, pageable := device.Op{Kind: device.CopyIn, Stream: 2, Bytes: 10}, device.Op{Kind: device.CopyIn, Stream: 2, Bytes: 10, Pageable: true}
	assert.Equal(t, []int{0, 10, 10, 20}, starts(t, toy(1, 2), a, a, b, b), "a false dependency")
	assert.Equal(t, []int{0, 0, 10, 10}, starts(t, toy(1, 2), a, b, a, b), "none breadth-first")
	assert.Equal(t, []int{0, 10, 0, 10}, starts(t, toy(2, 2), a, a, b, b), "none on two queues")
	assert.Equal(t, []int{0, 0, 10}, starts(t, toy(8, 2), kernel(1, 2), kernel(2, 2), kernel(3, 2)), "multiprocessors run out")
	assert.Equal(t, []int{0, 10, 20, 20}, starts(t, toy(8, 2), a, kernel(device.DefaultStream, 0), b, c), "the default stream runs alone")
	assert.Equal(t, []int{0, 0, 0}, starts(t, toy(8, 2), a, pinned, c), "a pinned copy overlaps")
	assert.Equal(t, []int{0, 10, 30}, starts(t, toy(8, 2), a, pageable, c), "a pageable one does not")
	few := toy(8, 2)
	few.ResidentKernels, few.LaunchCost = 2, 1
	assert.Equal(t, []int{1, 2, 11}, starts(t, few, a, b, c), "launches take turns, and so do kernels beyond the limit")
	assert.Equal(t, []int{1, 22, 23}, starts(t, few, pageable, a, c), "the host waits for a pageable copy")
}

func TestHeldIsTheWaitBehindAnotherStream(t *testing.T) {
	spans, err := device.Play(t.Context(), toy(1, 2), []device.Op{kernel(1, 0), kernel(1, 0), kernel(2, 0), kernel(2, 0)})
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{0, 0, 10, 0}, []time.Duration{spans[0].Held, spans[1].Held, spans[2].Held, spans[3].Held})
}

// tick is the naive twin of Play: at each nanosecond it looks at every operation, and at all before it.
func tick(gpu *models.GPUType, program []device.Op) []int {
	const later = 1 << 30
	start, end := slices.Repeat([]int{later}, len(program)), slices.Repeat([]int{later}, len(program))
	line := func(o device.Op) int {
		if o.Kind == device.Kernel {
			return max(o.Stream-1, 0) % gpu.WorkQueues
		}
		return -min(int(o.Kind), gpu.CopyEngines)
	}
	alone := func(o device.Op) bool { return o.Pageable || o.Stream == device.DefaultStream }
	for now := 0; slices.Contains(start, later); now++ {
		issued := 0
		for i, o := range program {
			if issued += int(gpu.LaunchCost); i > 0 && program[i-1].Pageable {
				issued = end[i-1] + int(gpu.LaunchCost)
			}
			can, taken, running := start[i] == later && issued <= now, o.Multiprocessors, 0
			for j, p := range program {
				if p.Kind == device.Kernel && start[j] <= now && now < end[j] {
					taken, running = taken+p.Multiprocessors, running+1
				}
				if j < i && (p.Stream == o.Stream || alone(p) || alone(o) || line(p) == line(o) && o.Kind != device.Kernel) {
					can = can && end[j] <= now
				} else if j < i && line(p) == line(o) {
					can = can && start[j] <= now
				}
			}
			switch {
			case can && o.Kind == device.Kernel && taken <= gpu.Multiprocessors && running < gpu.ResidentKernels:
				start[i], end[i] = now, now+int(o.Time)
			case can && o.Kind != device.Kernel:
				start[i], end[i] = now, now+int(gpu.CopyLatency)+int(o.Bytes)*map[bool]int{false: 1, true: 2}[o.Pageable]
			}
		}
	}
	return start
}

func TestPlayAgreesWithItsNaiveTwin(t *testing.T) {
	for seed := range uint64(600) {
		r := rng.Stream(seed, "program")
		gpu := toy(1+r.IntN(4), 1+r.IntN(2))
		gpu.LaunchCost, gpu.CopyLatency, gpu.ResidentKernels = time.Duration(r.IntN(3)), time.Duration(r.IntN(3)), 1+r.IntN(5)
		program := make([]device.Op, 25)
		for i := range program {
			o := device.Op{Stream: 1 + r.IntN(6), Time: time.Duration(1 + r.IntN(9)), Multiprocessors: r.IntN(5)}
			if r.IntN(2) == 0 {
				o = device.Op{Kind: device.Kind(1 + r.IntN(2)), Stream: o.Stream, Bytes: models.Bytes(o.Time), Pageable: r.IntN(12) == 0}
			}
			if r.IntN(20) == 0 {
				o.Stream = device.DefaultStream
			}
			program[i] = o
		}
		require.Equal(t, tick(gpu, program), starts(t, gpu, program...), "seed %d", seed)
	}
}

func TestBadPrograms(t *testing.T) {
	for want, o := range map[string]device.Op{
		"needs 5 multiprocessors, and a p100-pcie has 4": kernel(1, 5), "operation 1 must be": {Kind: device.Send}, "292 years": {Time: models.Unlimited},
	} {
		_, err := device.Play(t.Context(), toy(8, 2), []device.Op{o})
		assert.ErrorContains(t, err, want)
	}
	_, err := device.Play(t.Context(), toy(33, 2), nil)
	assert.ErrorContains(t, err, "1 to 32 work queues, not 33")
}
