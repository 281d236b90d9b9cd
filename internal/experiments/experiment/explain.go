package experiment

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/explain"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
)

// ReadRun returns the summary and the notes of the run in folder.
func ReadRun(folder string) (*results.Summary, []string, error) {
	m, err := openRun(folder)
	if err != nil {
		return nil, nil, err
	}
	summary := &results.Summary{}
	return summary, m.Notes, readJSON(filepath.Join(folder, summaryFile), summary)
}

// ExplainRun totals the waiting of the run in folder by cause.
func ExplainRun(folder string) (*findings.Waiting, error) {
	summary, _, err := ReadRun(folder)
	if err != nil {
		return nil, err
	}
	return explain.Waiting(folder, summary)
}

// ExplainJob says why a job of the run in folder waited. If the run stored only totals, it is
// repeated with its policy from table; if that cannot be done, the totals are all that is given.
func ExplainJob(ctx context.Context, folder, id string, table []policies.Entry) (*findings.Explanation, error) {
	m, err := openRun(folder)
	if err != nil {
		return nil, err
	}
	x, err := explain.Job(folder, id)
	if err != nil {
		return nil, err
	}
	x.Clock = findings.Clock{Dated: m.Dated, Epoch: m.Epoch, Zone: zoneOf(m.Scenario.Timezone)}
	name := filepath.Join(folder, runfiles.Events)
	events, err := os.Open(name)
	var from io.Reader = events
	if err == nil {
		defer events.Close() //nolint:errcheck // only read
	} else if from, err = repeat(ctx, folder, x, table); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		x.Notes = append(x.Notes, fmt.Sprintf("Only totals are known, and Slurm's reasons are told from those: the run was stored without --record full, "+
			"and it cannot be repeated (%v).", err))
	} else if err := explain.Events(from, name, x); err != nil {
		return nil, err
	}
	return x, explain.Obstacles(folder, x)
}

func openRun(folder string) (*manifest, error) {
	m, path := &manifest{}, filepath.Join(folder, manifestFile)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || info.IsDir() {
		return nil, fmt.Errorf("%s is not a run's folder, as it has no %s: make one with dryrack run --out FOLDER", folder, manifestFile)
	}
	if err := readJSON(path, m); err != nil {
		return nil, err
	} else if m.Program != version.Program || m.FormatVersion > version.Format {
		return nil, fmt.Errorf("%s was not written by this dryrack or an earlier one: upgrade, or run the scenario again", path)
	}
	return m, nil
}

func readJSON(path string, to any) error {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read (%w): run the scenario again", path, err)
	}
	return nil
}

var errFound = errors.New("the job has ended")

// repeat runs the scenario again until x's job has ended, and returns that job's events.
func repeat(ctx context.Context, folder string, x *findings.Explanation, table []policies.Entry) (io.Reader, error) {
	s, err := scenario.Load(filepath.Join(folder, manifestFile))
	if err != nil {
		return nil, err
	} else if s.Trace == "-" {
		return nil, errors.New("its trace came from standard input")
	}
	e, err := Prepare(s, table)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	var events bytes.Buffer
	files, err := runfiles.New(func(name string) (io.Writer, error) {
		if name == runfiles.Events {
			return &events, nil
		}
		return io.Discard, nil
	}, e.Cluster, true)
	if err != nil {
		return nil, err
	}
	observer := sim.Observer{Watch: func(j *models.Job) bool { return j.ID == x.JobID }, Done: func(o *sim.Outcome) error {
		switch {
		case o.Job.ID != x.JobID:
			return nil
		case (len(o.Periods) > 0) != x.Start.Known() || x.Start.Known() && math.Abs(o.Periods[0].Start.Seconds()-float64(x.Start)) > 1e-3:
			return errors.New("this version of dryrack starts the job at another time")
		}
		return errFound
	}}
	files.Listen(&observer)
	if _, err := e.simulate(ctx, e.jobs(), s.Seed, observer, e.effects.NewRun(ctx, s.Seed)); !errors.Is(err, errFound) {
		return nil, cmp.Or(err, errors.New("the job is no longer in it"))
	}
	return &events, files.Flush()
}
