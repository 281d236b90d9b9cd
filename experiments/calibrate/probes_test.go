package calibrate_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/experiments/calibrate"
	"dryrack.example/dryrack/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/standin"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "serve" {
		if calibrate.Serve() != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// bench is a machine whose driver is in a folder of libraries.
type bench struct {
	calibrate.Options
	dir string
}

func newBench(t *testing.T, libraries string, env ...string) *bench {
	if driver.Unbound != "" {
		t.Skip(driver.Unbound)
	}
	self, err := os.Executable()
	require.NoError(t, err)
	b := &bench{dir: t.TempDir()}
	b.Options = calibrate.Options{
		Out: filepath.Join(b.dir, "mine.yaml"), Duration: 3 * time.Second, Timeout: time.Minute, Progress: func(string) {},
		Child: slices.Concat([]string{"env", "-u", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH=" + libraries,
			"STANDIN_LOG=" + filepath.Join(b.dir, "log"), "STANDIN_JOB=" + filepath.Join(b.dir, "job")}, env, []string{self, "serve"}),
	}
	return b
}

func (b *bench) run(t *testing.T) *calibrate.Result {
	r, err := calibrate.Run(t.Context(), b.Options)
	require.NoError(t, err)
	return r
}

// refusal returns the error of a run that must fail and write nothing.
func (b *bench) refusal(t *testing.T) string {
	_, err := calibrate.Run(t.Context(), b.Options)
	require.Error(t, err)
	written, _ := filepath.Glob(filepath.Join(b.dir, "*mine*"))
	assert.Empty(t, written)
	return err.Error()
}

// loaded returns NVML's indexes of the GPUs that got a context, and the seconds of work on the stand-in's clock.
func (b *bench) loaded() (gpus []int, seconds float64) {
	log, _ := os.ReadFile(filepath.Join(b.dir, "log"))
	for line := range strings.Lines(string(log)) {
		var what string
		var gpu int
		var at float64
		if _, err := fmt.Sscan(line, &what, &gpu, &at); err == nil && what == "released" {
			seconds += at
		} else if !slices.Contains(gpus, gpu) {
			gpus = append(gpus, gpu)
		}
	}
	return gpus, seconds
}

// found returns the figures that are not kept from a preset, by key, and the readings by name.
func found(r *calibrate.Result) map[string]float64 {
	values := map[string]float64{}
	for _, v := range r.Readings {
		values[v.Name] = v.Value
	}
	for _, f := range r.Figures {
		if f.Origin != "kept" {
			values[strings.TrimPrefix(f.Part+" "+f.Name, "gpu_types ")] = f.Value
		}
	}
	return values
}

func within(t *testing.T, share float64, want map[string]float64, r *calibrate.Result) {
	t.Helper()
	got := found(r)
	for name, value := range want {
		if assert.Contains(t, got, name) {
			assert.InDelta(t, value, got[name], share*value, name)
		}
	}
}

func notes(r *calibrate.Result) string { return strings.Join(r.Notes, "\n") }

// truth is what internal/standin/c is made to do.
var truth = map[string]float64{
	"fp32": 8.6e12, "memory_bandwidth": 510e9, "pinned_bandwidth": 2 / (1/11.2e9 + 1/12.4e9), "pageable_bandwidth": 4.5e9,
	"copy in, 256 MiB": 11.2e9, "copy out, 256 MiB": 12.4e9, "copy in, 64 KiB": 65536 / (3e-6 + 65536/11.2e9),
	"copy in, both ways at once": 11.2e9, "copy_latency": 3e-6, "launch_cost": 7e-6, "work_queues": 8, "multiprocessors": 56,
	"memory": 16 << 30, "power_limit": 240, "idle_power": 27, "busy_power": 210.0 / 240, "SM clock under load": 1252,
}

func TestCalibrationRecoversTheStandIn(t *testing.T) {
	t.Parallel()
	libraries := standin.Build(t)
	for seed := range 3 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := newBench(t, libraries, fmt.Sprint("STANDIN_SEED=", seed))
			b.Duration = 0
			r := b.run(t)
			within(t, 0.03, truth, r)
			require.Len(t, r.Checks, 1)
			assert.True(t, r.Checks[0].Met, "%+v", r.Checks[0])
			require.Len(t, r.Programs, 11)
			for _, p := range r.Programs {
				assert.InDelta(t, 0, p.Error, 0.05, p.Name)
				if want, ok := map[string]float64{"depth-first, queues set to 1": 0.33, "depth-first": 0.05, "breadth-first": 0.02}[p.Name]; ok {
					assert.InEpsilon(t, want, p.Measured, 0.03)
				}
			}
			_, seconds := b.loaded()
			assert.InDelta(t, 50, seconds, 15, "the default is about a minute, with the driver's starts")

			again, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{r.Samples}})
			require.NoError(t, err)
			assert.Equal(t, r.YAML, again.YAML)
		})
	}
	t.Run("eight GPUs", func(t *testing.T) {
		t.Parallel()
		b := newBench(t, libraries, "STANDIN_GPUS=8")
		b.Nodes, b.Duration = 12, 40*time.Second
		r := b.run(t)
		within(t, 0.03, truth, r)
		within(t, 0.03, map[string]float64{
			"GPU 0 to 1, 256 MiB": 9.7e9, "GPU 0 to 4, 256 MiB, through the host": 5.1e9, "layout all_reduce": 5.1e9,
			"copy in, each of all GPUs at once": 11.2e9 / 2, "layout gpus_per_switch": 2,
		}, r)
		assert.Equal(t, 96, r.GPUs)
	})
}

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
		{name: "hidden bus", faults: "no-bus", note: "PCI address", gpus: 1, loaded: []int{0}},
		{name: "little memory", faults: "full", gpus: 1, loaded: []int{0}, figures: map[string]float64{"memory_bandwidth": 510e9, "copy in, 64 MiB": 11.2e9}},
		{name: "narrow slot", faults: "narrow:1", note: "GPU 1 is slow: copying in gave 5.", env: []string{"STANDIN_GPUS=3"}, gpus: 3, loaded: []int{0, 1, 2},
			figures: map[string]float64{"pinned_bandwidth": truth["pinned_bandwidth"]}},
		{name: "throttled", faults: "hot", note: "GPU 0 was throttled (heat) in 20 of 20", gpus: 1, loaded: []int{0}},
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
		b := newBench(t, libraries, "STANDIN_FAULT=busy")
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
		within(t, 0.03, map[string]float64{"layout socket_link": 3.5e9, "pinned_bandwidth": truth["pinned_bandwidth"]}, newBench(t, libraries, "STANDIN_FAULT=sockets").run(t))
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
	within(t, 0, map[string]float64{"work_queues": 8}, newBench(t, standin.Build(t)).run(t))
}
