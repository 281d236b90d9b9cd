package traces_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

type amounts struct {
	Nodes, CPUs, GPUs int
	Memory            models.Bytes `json:"mem_mb"`
}

type formsJob struct {
	ID, Name, User, State string
	Raw                   int `json:"raw_id"`
	Submit                int
	Start, End            *int
	Limit                 *time.Duration `json:"limit_s"`
	Requested, Allocated  *amounts
	Nodes                 []string
	Superseded            bool
}

// One set of jobs, as a real Slurm printed it in each form.
func TestEveryFormOfOneLog(t *testing.T) {
	folder := shared.Path(t, "slurm/recordings/sacct-forms")
	text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	require.NoError(t, err)
	var want struct {
		All    float64 `json:"gpu_seconds_of_ended_jobs"`
		Latest float64 `json:"gpu_seconds_of_ended_jobs_without_superseded"`
		Jobs   []formsJob
		Files  map[string]struct {
			Jobs       int  `json:"job_records"`
			Superseded bool `json:"lists_superseded"`
		}
	}
	require.NoError(t, json.Unmarshal(text, &want))
	require.Len(t, want.Files, 11)
	for name, file := range want.Files {
		t.Run(name, func(t *testing.T) {
			if name == "fixed-default.txt" || name == "fixed-truncated.txt" {
				_, err := traces.Load(filepath.Join(folder, name), traces.Options{})
				require.ErrorContains(t, err, "sacct -a -X -D -P")
				return
			}
			trace := load(t, filepath.Join(folder, name))
			assert.Equal(t, file.Jobs, trace.Info.Records-trace.Info.SkippedRecords())
			assert.InDelta(t, map[bool]float64{true: want.All, false: want.Latest}[file.Superseded], trace.Info.GPUSeconds, 0)
			all := entries(t, trace)
			for _, w := range want.Jobs {
				id := strings.Replace(w.ID, "[3-5]", "4", 1)
				if name == "epoch-raw.txt" {
					id = fmt.Sprint(w.Raw)
				}
				if !w.Superseded || file.Superseded {
					i := slices.IndexFunc(all, func(e entry) bool { return e.ID == id })
					require.GreaterOrEqual(t, i, 0, id)
					w.check(t, all[i])
				}
			}
		})
	}
}

func (w formsJob) check(t *testing.T, got entry) {
	size, limit := cmp.Or(w.Allocated, w.Requested), models.Unlimited
	if w.Limit != nil {
		limit = *w.Limit * time.Second
	}
	assert.Equal(t, []any{w.Name, w.User, limit, size.Nodes}, []any{got.Options.Name, got.User, got.Limit, got.Nodes}, w.ID)
	held := got.Resources
	if w.Start == nil {
		assert.Equal(t, []any{at(w.Submit - t0), 0, false}, []any{got.Submit, len(got.Runs), got.Replayable}, w.ID)
	} else {
		run := got.Runs[len(got.Runs)-1]
		if w.Superseded {
			run = got.Runs[0]
		}
		nodes, err := hostlist.Expand(run.Nodes, 10)
		require.NoError(t, err)
		assert.Equal(t, []any{at(w.Submit - t0), at(*w.Start - t0), w.Nodes, w.State}, []any{run.Submit, run.Start, nodes, run.Ending.String()}, w.ID)
		if held = cmp.Or(run.Held, held); w.End != nil {
			assert.Equal(t, at(*w.End-t0), run.End, w.ID)
		}
	}
	assert.Equal(t, models.Resources{GPUs: models.GPUs(size.GPUs) * models.GPU, CPUs: models.CPUs(size.CPUs) * models.CPU, Memory: size.Memory * models.MiB}, held, w.ID)
}

func TestSacctTraps(t *testing.T) {
	trap := func(name string) ([]entry, *traces.Info) {
		trace := load(t, shared.Path(t, "traces/traps/sacct-"+name+".txt"))
		return entries(t, trace), &trace.Info
	}
	all, info := trap("pipe-in-name")
	assert.Equal(t, []any{3, 9000.0, 20.0, "lr=3e-4|bs=64", "a|b|c"}, []any{info.Jobs, info.GPUSeconds, *info.RecordedMeanWait, all[1].Options.Name, all[2].Options.Name})
	all, info = trap("typed-gpus")
	assert.InDelta(t, 13000, info.GPUSeconds, 0)
	for i, gpus := range []int{2, 4, 3, 3, 1} {
		assert.Equal(t, gpus, all[i].GPUs.Whole())
	}
	all, info = trap("never-started")
	assert.Equal(t, []any{4, 2, 3000.0, 90.0, "721 723"}, []any{info.Records, info.ReplayableJobs, info.GPUSeconds, *info.RecordedMeanWait, idsOf(all)})
	assert.Equal(t, []time.Duration{models.Unlimited, 0}, []time.Duration{all[0].Limit, all[1].Limit})
	all, info = trap("requeued")
	assert.Equal(t, []any{1, 3, 12000.0}, []any{info.Jobs, len(all[0].Runs), info.GPUSeconds})
}

func TestRecordingsAreWholeAndConvert(t *testing.T) {
	logs, err := filepath.Glob(filepath.Join(shared.Path(t, "slurm/recordings"), "*", "run*", "sacct.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, logs)
	for _, path := range logs {
		trace := load(t, path)
		assert.Zero(t, trace.Info.LogBegin, path)
		assert.Zero(t, trace.Info.SkippedRecords(), path)
		checkRoundTrip(t, trace)
	}
}

func TestPublicTracesConvert(t *testing.T) {
	logs, err := filepath.Glob(filepath.Join(shared.Path(t, "traces/sacct"), "*"))
	require.NoError(t, err)
	for _, name := range []string{"traces/swf/SDSC-SP2-first-4961.swf", "traces/philly/jobs-with-attempts.json", "slurm/recordings/sacct-forms/sacct.json"} {
		logs = append(logs, shared.Path(t, name))
	}
	for _, path := range logs {
		t.Run(filepath.Base(path), func(t *testing.T) { checkRoundTrip(t, load(t, path)) })
	}
}
