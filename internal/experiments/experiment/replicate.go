package experiment

import (
	"context"
	"fmt"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/resample"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/sim"
)

const (
	week = 7 * quantity.Day
	// fewestPeriods are needed before resampling them says anything.
	fewestPeriods = 3
)

// Resampling says how a trace is redrawn. With no unit, it is not.
type Resampling struct {
	Unit string
	resample.Periods
}

// Resampling settles the choice "auto", "week", "day" or "none" for the measured part of the trace.
func (e *Experiment) Resampling(choice string) (Resampling, error) {
	from := max(e.first, e.since, e.warm)
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"week", week}, {"day", quantity.Day}} {
		// A trace of three weeks ends with its last job, a little before the third week does.
		count := int((e.last.Sub(from) + unit.length/10) / unit.length)
		switch enough := e.Trace != nil && count >= fewestPeriods; {
		case enough && (choice == unit.name || choice == "auto"):
			return Resampling{unit.name, resample.Periods{From: from, Length: unit.length, Count: count}}, nil
		case choice == unit.name && e.Trace == nil:
			return Resampling{}, fmt.Errorf("--resample %s is for a trace, and each seed generates other jobs already: leave it out", choice)
		case choice == unit.name:
			return Resampling{}, fmt.Errorf("--resample %s needs %d %ss of jobs, and the trace has %s: leave it out",
				choice, fewestPeriods, choice, quantity.Roughly(e.last.Sub(from).Seconds()))
		}
	}
	if choice != "auto" && choice != "none" {
		return Resampling{}, suggest.Unknown("way to resample", choice, []string{"auto", "week", "day", "none"})
	}
	return Resampling{}, nil
}

// Runs returns how many runs that many seeds make. The trace as recorded comes before those that are redrawn.
func (r Resampling) Runs(seeds int) int {
	if r.Unit != "" {
		return seeds + 1
	}
	return seeds
}

// Method says in words what intervals from such runs cover.
func (r Resampling) Method(generated bool, seeds int) string {
	switch n := quantity.Plural(seeds, "seed"); {
	case seeds == 1:
		return "There is one seed, and so no interval."
	case generated:
		return "Each of " + n + " generates a workload, which all alternatives get. Figures are means over those, with 95% intervals; changes are paired."
	case r.Unit == "":
		return "Each of " + n + " replays the same trace, with other draws of whatever is assumed, and under slurm another phase of its timers. " +
			"The 95% intervals cover only that, and say nothing of other weeks."
	default:
		return fmt.Sprintf("Figures are of the trace as recorded. For the 95%% intervals, each of %s draws every user's %ss again from that user's own, among %d, "+
			"and under slurm takes another phase of its timers. More seeds steady these intervals and do not narrow them; a longer trace does.", n, r.Unit, r.Count)
	}
}

// redrawn returns a copy of e that knows the size of the redrawn jobs, and those jobs.
func (e *Experiment) redrawn(r Resampling) (*Experiment, *feed.Source, error) {
	recorded := e.jobs()
	drawn, err := resample.Draw(recorded, r.Periods, e.Scenario.Seed)
	if err != nil {
		return nil, nil, err
	}
	// They have been given all that a site gives, so these rules add nothing.
	other, jobs := *e, feed.Rules{Cluster: e.Cluster, Limits: e.limits, From: e.since}.Jobs(drawn)
	other.Jobs, other.first, other.last, jobs.Tally = drawn.Jobs, drawn.First, drawn.Last, recorded.Tally
	return &other, jobs, nil
}

// Window returns the times of the first and last jobs, and from when they count.
func (e *Experiment) Window() measure.Window {
	return measure.Window{First: e.first, Last: e.last, Since: e.since, Warm: e.warm}
}

// Observe runs the jobs, shows each outcome to see, and writes no file.
func (e *Experiment) Observe(ctx context.Context, see func(*sim.Outcome)) (*results.Summary, error) {
	return e.summarise(ctx, e.jobs(), nil, see)
}

// Watcher returns what is to see each outcome of an experiment's run.
type Watcher func(*Experiment) func(*sim.Outcome)

// Replicate runs e as it is, or redrawn.
func (e *Experiment) Replicate(ctx context.Context, r Resampling, redraw bool, watch Watcher) (*results.Summary, error) {
	if !redraw {
		return e.Observe(ctx, watch(e))
	}
	other, jobs, err := e.redrawn(r)
	if err != nil {
		return nil, err
	}
	return other.summarise(ctx, jobs, nil, watch(other))
}

// DescribeWorkload says what jobs e has.
func (e *Experiment) DescribeWorkload(name string) string {
	g := e.Scenario.Generate
	switch {
	case e.Trace != nil:
		return fmt.Sprintf("%s: %s over %s", name, someJobs(e.Jobs), quantity.Roughly(e.last.Sub(e.first).Seconds()))
	case g.Days > 0:
		return fmt.Sprintf("generated for %s: %s at load %g", e.Cluster.Name, quantity.Roughly(g.Days*quantity.Day.Seconds()), g.Load)
	}
	return fmt.Sprintf("generated for %s: %s at load %g", e.Cluster.Name, someJobs(g.Jobs), g.Load)
}
