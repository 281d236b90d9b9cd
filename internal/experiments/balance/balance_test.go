package balance_test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

func play(t *testing.T, s balance.Streams) *balance.StreamsResult {
	s.GPU, s.KernelTime = models.GPUPreset("p100-pcie"), 10*time.Millisecond
	r, err := s.Run(t.Context())
	require.NoError(t, err)
	return r
}

// The times are those published for NVIDIA's simpleHyperQ. The second came from a slow machine.
func TestStreamsMatchMeasurements(t *testing.T) {
	for _, c := range []struct {
		queues                 int
		rule, measured, within float64
	}{{1, 0.330, 0.346, 0.1}, {8, 0.050, 0.058, 0.2}, {32, 0.020, 0.021, 0.1}} {
		r := play(t, balance.Streams{Streams: 32, Kernels: 2, Queues: c.queues})
		assert.InEpsilon(t, c.measured, r.Makespan, c.within)
		assert.InEpsilon(t, c.rule, r.Makespan, 0.02)
		assert.InEpsilon(t, 0.020, play(t, balance.Streams{Streams: 32, Kernels: 2, Queues: c.queues, Order: device.BreadthFirst}).Makespan, 0.02)
	}
}

func TestStreamsFollowTheRule(t *testing.T) {
	for _, streams := range []int{1, 7, 9, 33, 128} {
		for _, queues := range []int{1, 3, 8, 32} {
			for kernels := 1; kernels <= 4; kernels++ {
				for _, order := range []device.Order{device.DepthFirst, device.BreadthFirst} {
					r := play(t, balance.Streams{Streams: streams, Kernels: kernels, Queues: queues, Order: order})
					assert.InEpsilon(t, r.Rule, r.Makespan, 0.1, "%d %d %d %d", streams, queues, kernels, order)
				}
			}
		}
	}
}

// The GPUs of NVIDIA's "How to Overlap Data Transfers": a C1060, a C2050 and a K20c.
func TestCopiesOverlap(t *testing.T) {
	for _, c := range []struct {
		queues, engines int
		shares          [2]float64
	}{{1, 1, [2]float64{1, 2.0 / 3}}, {1, 2, [2]float64{0.5, 0.5}}, {8, 2, [2]float64{0.5, 0.5}}} {
		for order, share := range c.shares {
			s := balance.Streams{Streams: 4, Kernels: 1, Multiprocessors: 56, CopyTime: 10 * time.Millisecond, Queues: c.queues, CopyEngines: c.engines, Order: device.Order(order)}
			r := play(t, s)
			assert.InDelta(t, share, r.Makespan/r.Sequential, 0.005, "%+v", s)
		}
	}
}

func TestFilesAreWellFormedAndKeepNamesAsText(t *testing.T) {
	const name = `<script>"&'`
	folder := t.TempDir()
	path := filepath.Join(folder, "task.yaml")
	require.NoError(t, os.WriteFile(path, []byte("{iterations: 3, input: 1GiB, flops_per_byte: 300, state: 1MiB, count: 2, received_by: login, name: '<script>\"&'''}"), 0o666))
	cluster := models.Grid(2, 2)
	cluster.Nodes = append(cluster.Nodes, models.Node{Name: "login"})
	cluster.Nodes[0].Name = name
	r, err := balance.Run(t.Context(), path, balance.Setup{Cluster: cluster})
	require.NoError(t, err)
	require.NoError(t, r.Save(folder))
	read := func(file string) []byte {
		text, err := os.ReadFile(filepath.Join(folder, file))
		require.NoError(t, err)
		return text
	}
	var svg struct {
		Text []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(read("timeline.svg"), &svg))
	assert.Subset(t, svg.Text, []string{name + ":0 kernels", "kernel of " + name + "-2"})

	type event struct {
		Name, Cat, Ph string
		Ts            float64
		Dur           *float64
		Pid, Tid      int
		Args          struct {
			Name  string
			Bytes int64
		}
	}
	var trace struct{ TraceEvents []event }
	require.NoError(t, json.Unmarshal(read("trace.json"), &trace))
	slices.SortStableFunc(trace.TraceEvents, func(a, b event) int { return int(1e3 * (a.Ts - b.Ts)) })
	free, bytes, names, end := map[[2]int]float64{}, map[string]int64{}, map[string]bool{}, 0.0
	for _, e := range trace.TraceEvents {
		track := [2]int{e.Pid, e.Tid}
		if e.Ph == "M" {
			free[track], names[e.Args.Name] = 0, true
			continue
		}
		require.Equal(t, "X", e.Ph)
		require.Contains(t, free, track, "it has a name")
		require.GreaterOrEqual(t, e.Ts+1e-6, free[track], "viewers drop slices that overlap on a thread")
		free[track], bytes[e.Cat], end = e.Ts+*e.Dur, bytes[e.Cat]+e.Args.Bytes, max(end, e.Ts+*e.Dur)
	}
	assert.True(t, names[name+" GPU 1"])
	assert.Equal(t, map[string]int64{"kernel": 0, "copy in": r.HostToGPU, "copy out": r.GPUToHost, "network": r.Network}, bytes)
	assert.InDelta(t, r.Makespan*1e6, end, 1e-3)
}
