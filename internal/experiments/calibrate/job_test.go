package calibrate_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/calibrate"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/standin"
	"dryrack.example/dryrack/models"
)

// predicted returns the simulator's speed for a profile on one P100.
func predicted(t *testing.T, r *calibrate.Result) float64 {
	catalog, err := predict.LoadModels(nil, r.Out)
	require.NoError(t, err)
	model, err := catalog.Find(r.Model)
	require.NoError(t, err)
	p, err := predict.Speeds(models.Preset("cnic-p100"), perf.Job{Model: model}, "", []int{1})
	require.NoError(t, err)
	return p.Points[0].Rate
}

func TestJobProfiles(t *testing.T) {
	t.Parallel()
	libraries := standin.Build(t)
	// The script's $0 is the file that makes the stand-in's GPU 0 work.
	job := func(t *testing.T, script string, env ...string) (*bench, *strings.Builder) {
		t.Parallel()
		b, output := newBench(t, libraries, env...), &strings.Builder{}
		b.Name, b.Duration, b.Stdout, b.Command = "my net", 0, output, []string{"sh", "-c", script, filepath.Join(b.dir, "job")}
		return b, output
	}
	t.Run("power by readings", func(t *testing.T) {
		b, output := job(t, `sleep 0.3; touch "$0"; for n in 900 9000 9100 9000 8900; do echo "loss 2.5, $n samples/s"; sleep 0.2; done; rm "$0"; sleep 0.3`, "STANDIN_GPUS=2")
		b.Batch = 4096
		r := b.run(t)
		within(t, 0.01, map[string]float64{"utilisation": 0.93, "peak memory on one GPU": 5995 << 20, "mean power, by the power readings": 180, "speeds rate": 9000}, r)
		assert.Contains(t, output.String(), "loss 2.5, 8900 samples/s\n")
		assert.InEpsilon(t, 9000, predicted(t, r), 0.01, "neither the memory nor the input of resnet50 may hold it back")
		loaded, _ := b.loaded()
		assert.Empty(t, loaded)

		again, err := calibrate.Run(t.Context(), calibrate.Options{From: []string{r.Samples}, Name: b.Name, Batch: b.Batch})
		require.NoError(t, err)
		assert.Equal(t, r.YAML, again.YAML)
		within(t, 0.01, map[string]float64{"busy_power": 180.0 / 240}, from(t, calibrate.Options{}, r.Samples, "testdata/stand-in.samples.json"))
	})
	t.Run("power by energy, and ended in time", func(t *testing.T) {
		b, _ := job(t, `touch "$0"; printf '1/9 [2.00s/it]\r'; (trap 'rm "$0"; exit' TERM; sleep 60 & wait); :`, "STANDIN_FAULT=energy")
		b.Duration, b.Batch, b.Model = 3*time.Second, 16, "VGG-16"
		r := b.run(t)
		within(t, 0.02, map[string]float64{"mean power, by the energy counter": 1.05 * 180, "speeds rate": 8}, r)
		assert.NoFileExists(t, filepath.Join(b.dir, "job"), "what the script started must be ended too")
		assert.Contains(t, r.YAML, "preset: vgg16")
		assert.NotContains(t, r.YAML, "activations")
	})
	t.Run("its own words", func(t *testing.T) {
		b, _ := job(t, `touch "$0"; sleep 1; printf 'pace=77'`, "STANDIN_FAULT=bare")
		b.Speed = regexp.MustCompile(`pace=(\d+)`)
		r := b.run(t)
		assert.InEpsilon(t, 77, predicted(t, r), 0.01)
		assert.NotContains(t, found(r), "utilisation")
		assert.Contains(t, notes(r), "The batch is assumed")
	})
	t.Run("no speed", func(t *testing.T) {
		b, _ := job(t, `touch "$0"; sleep 1`)
		r := b.run(t)
		assert.Contains(t, notes(r), "printed no speed")
		assert.NotContains(t, r.YAML, "speeds")
	})
	for script, want := range map[string]string{`touch "$0"; exit 3`: "the job failed (exit status 3)", "echo 5 it/s": "No GPU was seen to work"} {
		t.Run(want, func(t *testing.T) {
			b, _ := job(t, script)
			assert.Contains(t, b.refusal(t), want)
		})
	}
	t.Run("busy", func(t *testing.T) {
		b, output := job(t, "echo ran", "STANDIN_FAULT=busy")
		assert.Contains(t, b.refusal(t), "the job was not started")
		assert.Empty(t, output.String())
	})
}
