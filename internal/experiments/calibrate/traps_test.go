package calibrate_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/standin"
)

func TestTraps(t *testing.T) {
	t.Parallel()
	libraries := standin.Build(t)
	for _, c := range []struct {
		name, faults string
		env          []string
		// refusal is in the error. Otherwise note is in the notes, and loaded lists the GPUs that were.
		refusal, note string
		gpus          int
		loaded        []int
		figures       map[string]float64
		lacks         []string
	}{
		{name: "unsupported counters", faults: "bare", note: "does not report its PCIe link, clocks, energy, power, power limit, temperature, utilisation",
			gpus: 1, loaded: []int{0}, figures: map[string]float64{"fp32": 8.6e12}, lacks: []string{"idle_power", "busy_power", "power_limit"}},
		{name: "lost", faults: "lost:0", note: "GPU 0 is left out: the GPU is lost", env: []string{"STANDIN_GPUS=2"}, gpus: 1, loaded: []int{1}},
		{name: "lost as unknown", faults: "unknown:1", note: "GPU 1 is left out: unknown error", env: []string{"STANDIN_GPUS=2"}, gpus: 1, loaded: []int{0}},
		{name: "all lost", faults: "lost", refusal: "shows no working GPU. GPU 0 is left out"},
		{name: "lost midway", faults: "lost-midway", note: "ended early: cuMemcpyHtoDAsync: unknown error", gpus: 1, loaded: []int{0},
			figures: map[string]float64{"fp32": 8.6e12}, lacks: []string{"pinned_bandwidth"}},
		{name: "crash", faults: "crash:1", note: "GPU 1 is left out: the driver crashed", env: []string{"STANDIN_GPUS=2"}, gpus: 1, loaded: []int{0}},
		{name: "one hangs", faults: "hang:0", note: "GPU 0 is left out: the driver timed out", env: []string{"STANDIN_GPUS=2"}, gpus: 1, loaded: []int{1}},
		{name: "NVML hangs", faults: "hang-init", refusal: `timed out, with no answer for 3s (--timeout), at the step "starting NVML"`},
		{name: "CUDA hangs", faults: "hang-cuda", refusal: `at the step "starting CUDA"`},
		{name: "kernel hangs", faults: "hang-kernel", refusal: "nothing could be measured: the driver timed out"},
		{name: "mismatch", faults: "mismatch", refusal: "reboot the machine (NVML status 18)"},
		{name: "stub", faults: "stub", refusal: "no NVIDIA driver: the driver is not loaded (NVML status 9). Run it on a GPU node"},
		{name: "no PTX compiler", faults: "no-compiler", refusal: "libnvidia-ptxjitcompiler"},
		{name: "no clock", faults: "no-clock", refusal: "timed a probe at 0 ms"},
		{name: "exclusive", faults: "exclusive", refusal: "exclusive mode"},
		{name: "busy", faults: "busy", refusal: "GPU 0 is in use (93% busy, 6000 MiB used, processes: 1)"},
		{name: "idle process", faults: "waiting", refusal: "in use (processes: 1)"},
		{name: "orders differ", faults: "busy:0", note: "GPU 0 is in use", env: []string{"STANDIN_GPUS=3"}, gpus: 3, loaded: []int{1, 2}},
		{name: "one shown", note: "GPU 0 was read but not loaded", env: []string{"STANDIN_GPUS=3", "CUDA_VISIBLE_DEVICES=0"}, gpus: 3, loaded: []int{2}},
		{name: "none shown", note: "CUDA shows no GPU", env: []string{"CUDA_VISIBLE_DEVICES="}, gpus: 1, lacks: []string{"fp32"}},
		{name: "newcomer", faults: "newcomer", note: "another process has begun to use GPU 0", gpus: 1, loaded: []int{0}},
		{name: "hidden bus", faults: "no-bus no-cuda-bus busy:0", note: "PCI address", env: []string{"STANDIN_GPUS=2"}, gpus: 2, loaded: []int{1}},
		{name: "slow readings, large reserve", faults: "slow large-reserve", gpus: 1, loaded: []int{0}, figures: map[string]float64{"busy_power": 210.0 / 240}},
		{name: "little memory", gpus: 1, loaded: []int{0}, figures: map[string]float64{"memory_bandwidth": 510e9, "copy in, 64 MiB": 11.2e9}},
		{name: "narrow slot", faults: "narrow:1", note: "GPU 1 is slow: copying in gave 5.", env: []string{"STANDIN_GPUS=3"}, gpus: 3, loaded: []int{0, 1, 2},
			figures: map[string]float64{"pinned_bandwidth": truth["pinned_bandwidth"]}},
		{name: "throttled", faults: "hot", note: "GPU 0 was throttled (heat) in 16 of 16", gpus: 1, loaded: []int{0}},
		{name: "few queues", faults: "few-queues", gpus: 1, loaded: []int{0}, figures: map[string]float64{"work_queues": 4}},
		{name: "half duplex", faults: "half-duplex", gpus: 1, loaded: []int{0}, figures: map[string]float64{"copy_engines": 1}},
		{name: "NVLink", faults: "nvlink", env: []string{"STANDIN_GPUS=2"}, gpus: 2, loaded: []int{0, 1}, figures: map[string]float64{"nvlink": 60e9}},
		{name: "MIG", faults: "mig", note: "each p100-pcie-mig-14sm is one instance", gpus: 2, loaded: []int{0}, lacks: []string{"busy_power"},
			figures: map[string]float64{"fp32": 8.6e12 / 4, "memory": 4 << 30, "multiprocessors": 14, "power_limit": 60}},
		{name: "MIG in use", faults: "mig mig-taken", refusal: "a process is on its MIG instance"},
		{name: "MIG filled", faults: "mig full", refusal: "MiB taken: add --force"},
		{name: "no preset", env: []string{`STANDIN_NAME=Acme "Z": 9 #1`}, note: "The acme-z-9-1 has no preset", gpus: 1, loaded: []int{0}, figures: map[string]float64{"fp32": 8.6e12}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if !strings.HasPrefix(c.faults, "mig") {
				c.faults += " full" // so the buffers are small, and the test is quick
			}
			b := newBench(t, libraries, append(c.env, "STANDIN_FAULT="+c.faults)...)
			if strings.HasPrefix(c.faults, "hang") {
				b.Timeout = 3 * time.Second
			}
			if c.refusal != "" {
				assert.Contains(t, b.refusal(t), c.refusal)
				if loaded, _ := b.loaded(); strings.Contains(c.refusal, "in use") {
					assert.Empty(t, loaded)
				}
				return
			}
			r := b.run(t)
			loaded, _ := b.loaded()
			assert.Contains(t, notes(r), c.note)
			assert.Equal(t, c.loaded, loaded)
			assert.Equal(t, c.gpus, r.GPUs)
			within(t, 0.03, c.figures, r)
			for _, name := range c.lacks {
				assert.NotContains(t, found(r), name)
			}
		})
	}
	t.Run("force", func(t *testing.T) {
		b := newBench(t, libraries, "STANDIN_FAULT=busy full")
		b.Force = true
		assert.Contains(t, notes(b.run(t)), "loaded while in use")
	})
	t.Run("no load", func(t *testing.T) {
		b := newBench(t, libraries, "STANDIN_FAULT=busy")
		b.NoLoad = true
		r := b.run(t)
		loaded, _ := b.loaded()
		assert.Empty(t, loaded)
		within(t, 0.01, map[string]float64{"busy_power": 180.0 / 240}, r)
		assert.NotContains(t, found(r), "idle_power")
	})
	t.Run("sockets", func(t *testing.T) {
		if cpus := driver.AllowedCPUs(); len(cpus) < 2 || (cpus[0]+cpus[1])%2 == 0 {
			t.Skip("this needs an odd and an even processor, and has", runtime.NumCPU())
		}
		within(t, 0.03, map[string]float64{"layout socket_link": 3.5e9, "pinned_bandwidth": truth["pinned_bandwidth"]}, newBench(t, libraries, "STANDIN_FAULT=sockets full").run(t))
	})
	t.Run("interrupted", func(t *testing.T) {
		b := newBench(t, libraries, "STANDIN_FAULT=hang-kernel")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b.Progress = func(step string) {
			if strings.Contains(step, "FP32") {
				cancel()
			}
		}
		_, err := calibrate.Run(ctx, b.Options)
		assert.ErrorIs(t, err, context.Canceled)
		assert.NoFileExists(t, b.Out)
	})
}

func TestADriverThatLacksNewerSymbols(t *testing.T) {
	t.Parallel()
	r := newBench(t, standin.Build(t, "-DOLD"), "STANDIN_FAULT=hot").run(t)
	within(t, 0.03, truth, r)
	assert.Contains(t, notes(r), "throttled (heat)")
}

func TestADriverThatLacksANeededSymbol(t *testing.T) {
	t.Parallel()
	assert.Contains(t, newBench(t, standin.Build(t, "-DcuLaunchKernel=gone")).refusal(t), "cuLaunchKernel: this driver lacks the call")
}

// Containers are given NVML, CUDA or both. A file that is no library hides the machine's own.
func TestOneLibraryIsEnough(t *testing.T) {
	t.Parallel()
	both := standin.Build(t)
	without := func(names ...string) *bench {
		dir := t.TempDir()
		for _, name := range names {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("no library"), 0o666))
		}
		return newBench(t, dir+":"+both)
	}
	r := without("libnvidia-ml.so.1").run(t)
	within(t, 0.03, map[string]float64{"fp32": 8.6e12, "memory": (16384 - 115) << 20}, r)
	assert.Contains(t, notes(r), "NVML cannot be used")
	r = without("libcuda.so.1").run(t)
	within(t, 0, map[string]float64{"power_limit": 240}, r)
	assert.Contains(t, notes(r), "Nothing was measured")
	assert.Regexp(t, "^no NVIDIA driver: .* --from FILE$", without("libcuda.so.1", "libnvidia-ml.so.1").refusal(t))
}

func TestNVIDIAsLinkStubs(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"libcuda.so", "libnvidia-ml.so"} {
		stub := standin.Toolkit(t, "lib/stubs/"+name)
		require.FileExists(t, stub)
		require.NoError(t, os.Symlink(stub, filepath.Join(dir, name+".1")))
	}
	assert.Contains(t, newBench(t, dir).refusal(t), "the driver is not loaded (NVML status 9)")
}

func TestUsersSettingsDoNotSpoilTheProbes(t *testing.T) {
	t.Setenv("CUDA_LAUNCH_BLOCKING", "1")
	t.Setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1")
	within(t, 0, map[string]float64{"work_queues": 8}, newBench(t, standin.Build(t), "STANDIN_FAULT=full").run(t))
}
