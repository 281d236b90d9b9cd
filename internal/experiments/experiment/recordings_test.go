package experiment

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// recording is one run of the real Slurm.
type recording struct {
	folder     string
	Zero       int64             `json:"t0_unix"`
	Controller int64             `json:"controller_start_s"`
	Refused    map[string]string `json:"rejected"`
}

func recordings(t *testing.T, scenarios string) (all []recording) {
	folders, err := filepath.Glob("testdata/recordings/" + scenarios + "/run?")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		r := recording{folder: folder}
		text, err := os.ReadFile(filepath.Join(folder, "meta.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &r))
		all = append(all, r)
	}
	return all
}

func (r recording) String() string { return strings.TrimPrefix(r.folder, "testdata/recordings/") }

// prepare takes only what an administrator would hand over.
func (r recording) prepare(t *testing.T) *Experiment {
	s := scenario.Scenario{Trace: filepath.Join(r.folder, "sacct.txt"), Cluster: filepath.Join(r.folder, "../slurm.conf"), Seed: scenario.DefaultSeed}
	for name, to := range map[string]*string{"events.txt": &s.Events, "reservations.txt": &s.Reservations} {
		if _, err := os.Stat(filepath.Join(r.folder, name)); err == nil {
			*to = filepath.Join(r.folder, name)
		}
	}
	e, err := PrepareLog(s, policies.Builtin())
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

// withPhase also tells e when the controller started, which no export does.
func (r recording) withPhase(e *Experiment) *Experiment {
	e.Scenario.Policy = fmt.Sprint("slurm:phase=", int64(e.first.Seconds())-r.Zero-r.Controller)
	return e
}

func rows(t *testing.T, path string) (list []map[string]string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		list = append(list, row)
	}
	return list
}

func eachRecord(t *testing.T, e *Experiment, use func(*models.Job, *traces.Record)) {
	for records := e.trace.Records(); ; {
		j, rec, err := records.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		use(j, rec)
	}
}

// differences lists how a replay departs from the record, and returns the largest error of a start.
func (r recording) differences(t *testing.T, e *Experiment, seed uint64) (list []string, worst float64) {
	jobs, records, refused := e.jobs(), map[*models.Job]*traces.Record{}, 0
	states := map[*models.Job]string{}
	jobs.Seen = func(j *models.Job, rec *traces.Record, _ bool) {
		if records[j], states[j] = rec, "COMPLETED"; j.Fate != nil {
			states[j] = j.Fate.Ending.String()
		}
		if len(rec.Runs) == 0 && states[j] == "RUNNING" {
			states[j] = "PENDING"
		}
	}
	_, err := e.simulate(t.Context(), jobs, seed, sim.Observer{Done: func(o *sim.Outcome) error {
		rec, say := records[o.Job], func(format string, args ...any) {
			list = append(list, "job "+o.Job.ID+": "+fmt.Sprintf(format, args...))
		}
		if o.State == sim.Rejected && len(rec.Runs) == 0 && refused < len(r.Refused) {
			refused++
		} else if o.State.String() != states[o.Job] {
			say("%s %s, not %s", o.State, o.Refusal, states[o.Job])
		}
		if strings.Contains(r.folder, "suspend") && len(rec.Runs) == 1 { // sacct does not show a suspension
			o.Periods = o.Periods[:min(len(o.Periods), 1)]
		}
		if len(o.Periods) != len(rec.Runs) {
			say("%d runs, not %d", len(o.Periods), len(rec.Runs))
			return nil
		}
		for i, p := range o.Periods {
			off, nodes := p.Start.Sub(rec.Runs[i].Start).Seconds(), string(e.hosts().Append(nil, p.Allocation.AppendNodes(nil)))
			if worst = max(worst, math.Abs(off)); math.Abs(off) > 60 || nodes != rec.Runs[i].Nodes {
				say("%+g s off, on %s for %s", off, nodes, rec.Runs[i].Nodes)
			}
		}
		return nil
	}}, nil)
	require.NoError(t, err)
	return list, worst
}

func TestTinyRecordings(t *testing.T) {
	t.Parallel()
	worst, runs := 0.0, 0
	for _, r := range recordings(t, "*") {
		if strings.HasPrefix(r.String(), "medium") {
			continue
		}
		e := r.prepare(t)
		for seed := range uint64(31) {
			if seed == 30 || strings.HasPrefix(r.String(), "mixed") {
				r.withPhase(e)
			}
			list, off := r.differences(t, e, seed+1)
			if worst = max(worst, off); !assert.Empty(t, list, "%s, seed %d", r, seed+1) {
				break
			}
		}
		runs++
	}
	t.Logf("%d runs, each with its own phase and, but for mixed-*, 30 others: the worst start is %g s off", runs, worst)
}

func TestMediumRecordings(t *testing.T) {
	t.Parallel()
	// The share within 60 s of Slurm's own worst pair of runs.
	for scenario, slurm := range map[string]float64{"medium-backfill-48": 0.52, "medium-backfill-16": 0.54, "medium-fairshare-16": 0.75, "medium-fifo-16": 1} {
		var all []*findings.Validation
		var recorded float64
		for _, r := range recordings(t, scenario) {
			e := r.prepare(t)
			v, _, err := e.Validate(t.Context(), e.Phases(), Output{})
			require.NoError(t, err)
			all, recorded = append(all, v), recorded+float64(v.RecordedMeanWait)
		}
		recorded /= float64(len(all))
		for i, v := range all {
			passing := len(slices.DeleteFunc(slices.Clone(v.Phases), func(p findings.Phase) bool {
				return math.Abs(float64(p.MeanWait)/recorded-1) > 0.25 || float64(p.ShareWithin60s) < slurm-0.10
			}))
			t.Logf("%s/run%d: mean wait %+.1f%% from the runs' mean, %.1f%% within 60 s, record within the range: %t; %d of %d phases meet both targets",
				scenario, i+1, 100*(float64(v.SimulatedMeanWait)/recorded-1), 100*v.ShareWithin60s, *v.RecordWithinRange, passing, len(v.Phases))
			assert.InEpsilon(t, recorded, float64(v.SimulatedMeanWait), 0.25, scenario)
			assert.GreaterOrEqual(t, float64(v.ShareWithin60s), slurm-0.10, scenario)
		}
	}
}

func TestRecordedBackfillPasses(t *testing.T) {
	for _, scenario := range []string{"medium-backfill-48", "medium-backfill-16", "medium-fairshare-16"} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			right, all := 0, 0
			for _, r := range recordings(t, scenario) {
				e := r.prepare(t)
				for _, pass := range rows(t, filepath.Join(r.folder, "passes.csv")) {
					if pass["started"] == "" {
						continue
					}
					at, err := strconv.ParseInt(pass["time_s"], 10, 64)
					require.NoError(t, err)
					f, err := e.Forecast(t.Context(), fmt.Sprint(r.Zero+at), "")
					require.NoError(t, err)
					require.Equal(t, pass["running"]+" "+pass["pending"], fmt.Sprint(f.Running, len(f.Jobs)), "%s at %d", r, at)
					var started []string
					for _, j := range f.Jobs {
						if j.StartIn == 0 {
							started = append(started, fmt.Sprintf("j%03s@%s", j.JobID, j.Nodes))
						}
					}
					if all++; strings.Join(started, " ") == pass["started"] {
						right++
					} else {
						t.Logf("%s at %d: %s, not %s", r, at, started, pass["started"])
					}
				}
			}
			t.Logf("%d of %d passes that start a job", right, all)
			assert.GreaterOrEqual(t, float64(right), 0.99*float64(all))
		})
	}
}

// Each job's priority is worked out from the recorded history up to its submission.
func TestRecordedPriorities(t *testing.T) {
	t.Parallel()
	right, all := 0, 0
	for _, r := range recordings(t, "*") {
		e := r.withPhase(r.prepare(t))
		if e.Site.Stated.PriorityType != "priority/multifactor" {
			continue
		}
		eachRecord(t, e, func(j *models.Job, rec *traces.Record) {
			if j.Options != nil && (j.Options.Array != "" || j.Options.Dependency != "" || j.Options.Begin != 0) || len(rec.Runs) != 1 {
				return // sacct shows a later priority for these
			}
			rules, got := e.rules(), -1.0
			rules.From = j.Submit
			jobs, err := rules.Outlook(e.trace, false)
			require.NoError(t, err)
			_, err = e.simulate(t.Context(), jobs, 1, sim.Observer{
				Watch: func(other *models.Job) bool { return other.ID == j.ID },
				Done:  func(*sim.Outcome) error { return errFound },
				Noted: func(_ models.Time, _ *models.Job, n sim.Note) {
					if n.Kind == sim.NotePriority && got < 0 {
						got, _ = strconv.ParseFloat(n.Name, 64)
					}
				},
			}, nil)
			require.ErrorIs(t, err, errFound)
			if all++; math.Abs(got-float64(rec.Priority)) <= 1 {
				right++
			} else {
				t.Logf("%s, job %s: %g, not %d", r, j.ID, got, rec.Priority)
			}
		})
	}
	t.Logf("%d of %d priorities are within 1", right, all)
	assert.Greater(t, all, 500)
	assert.GreaterOrEqual(t, float64(right), 0.99*float64(all))
}
