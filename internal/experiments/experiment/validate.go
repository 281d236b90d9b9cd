package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/validate"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// Phases returns how many replays Validate makes by default. Of n that a faithful model gives,
// the record lies between the lowest and the highest with a chance of (n-1)/(n+1).
func (e *Experiment) Phases() int {
	switch {
	case e.Policy.Name != scenario.SlurmPolicy || strings.Contains(strings.ToLower(e.Scenario.Policy), "phase="):
		return 1
	case e.Jobs <= 5_000:
		return 19
	case e.Jobs <= 100_000:
		return 9
	}
	return 3
}

// Validate replays the trace with that many phases of the policy's timers, and compares the starts with the record.
// The first phase is the scenario's own run, and is the one stored. Progress counts the jobs of all phases.
func (e *Experiment) Validate(ctx context.Context, phases int, out Output) (v *findings.Validation, summary *results.Summary, err error) {
	if e.Trace == nil || e.Trace.RecordedMeanWait == nil {
		return nil, nil, fmt.Errorf("%s records no start of a finished job, so there is nothing to compare with: to simulate it, use dryrack run", e.Scenario.Trace)
	}
	summary, err = e.store(out.Folder, func(folder *runFolder) (*results.Summary, error) {
		log := validate.New(e.Cluster, e.hosts(), e.warm)
		summary, err := e.replayPhases(ctx, log, max(phases, 1), folder, out.Progress)
		if err != nil {
			return nil, err
		} else if log.Len() == 0 {
			return nil, fmt.Errorf("%s has no finished job that started after %s, so there is nothing to compare: export a longer log, or pass an earlier --since",
				e.Scenario.Trace, e.Clock().Format(max(e.since, e.warm)))
		}
		v = log.Figures(e.Clock())
		v.Assumptions = slices.DeleteFunc(slices.Clone(summary.Assumptions), func(line string) bool { return strings.HasPrefix(line, aboutEnergy) })
		if v.Assumed, v.NotModelled = e.assumedConfiguration(), summary.NotModelled; folder == nil {
			return summary, nil
		}
		to, err := folder.Create(comparisonFile)
		if err == nil {
			err = errors.Join(log.WriteCSV(to), folder.CreateJSON(validationFile, v))
		}
		return summary, err
	})
	return v, summary, err
}

func (e *Experiment) replayPhases(ctx context.Context, log *validate.Log, phases int, folder *runFolder, report func(int)) (summary *results.Summary, _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	var done atomic.Int64
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i := range phases {
		seed := e.Scenario.Seed + uint64(i)
		replay, jobs := log.Replay(seed), e.rules().Records(e.trace.Records())
		jobs.Seen = func(j *models.Job, rec *traces.Record, begun bool) {
			replay.Submit(j, rec, begun, feed.UnexplainedHold(j, rec))
		}
		note := func(o *sim.Outcome) {
			if replay.Done(o); report != nil {
				report(int(done.Add(1)))
			}
		}
		cores <- struct{}{}
		all.Go(func() {
			defer func() { <-cores }()
			var err error
			if i == 0 {
				summary, err = e.summarise(ctx, jobs, folder, note)
			} else {
				_, err = e.simulate(ctx, jobs, seed, sim.Observer{Done: func(o *sim.Outcome) error { note(o); return nil }}, e.effects.NewRun(ctx, seed))
			}
			if err != nil {
				stop(err)
			}
		})
	}
	all.Wait()
	return summary, context.Cause(ctx)
}

// assumedConfiguration says what stood in for the site's configuration, if anything did.
func (e *Experiment) assumedConfiguration() string {
	if e.Site != nil {
		return ""
	}
	text := "No slurm.conf was given."
	if e.assumedCluster {
		text += fmt.Sprintf(" The cluster is assumed to be %s (%s).", e.Cluster.Name, e.Cluster.Origin)
	}
	_, parameters, _ := strings.Cut(e.Scenario.Policy, ":")
	if e.Policy.Name != scenario.SlurmPolicy {
		return text + " The scheduler is taken to be " + e.Scenario.Policy + "."
	}
	return text + " The scheduler is assumed to be Slurm 22.05 with its defaults (backfill, first come first served, no limits), and " +
		cmp.Or(parameters, "no other setting") + "."
}
