package calibrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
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
	for seed := range 2 {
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
			assert.NotContains(t, read(t, r.Samples), "uuid")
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
