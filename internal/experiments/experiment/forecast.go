package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// outlook gathers a forecast as its run goes.
type outlook struct {
	*findings.Forecast
	at     models.Time
	folder *hostlist.Folder
	// waiting gives each waiting job's place in Jobs.
	waiting           map[*models.Job]int
	crowded, unplaced int
}

// Forecast says when each job that waits at a moment will start, from what the log shows up to then.
// The moment is written as --at takes it. Run times are "limits", "history", or empty for the limits if the trace has any.
func (e *Experiment) Forecast(ctx context.Context, moment, runTimes string) (*findings.Forecast, error) {
	if e.Trace == nil || !e.recordsStarts() {
		return nil, fmt.Errorf("%s records no starts, so it does not show what was running: to simulate it, use dryrack run", e.Scenario.Trace)
	}
	runTimes = cmp.Or(runTimes, map[bool]string{true: "limits", false: "history"}[e.Trace.StatesLimits])
	if choices := []string{"limits", "history"}; !slices.Contains(choices, runTimes) {
		return nil, suggest.Unknown("source of run times", runTimes, choices)
	}
	at, err := e.moment("at", moment)
	if err != nil {
		return nil, err
	}
	// What the reader says of how it replays unfinished jobs does not hold here.
	e.Notes = slices.DeleteFunc(e.Notes, func(note string) bool { return strings.Contains(note, " in the totals") })
	rules := e.rules()
	rules.From = max(at, 1) // 0 would be no beginning at all
	jobs, err := rules.Outlook(e.trace, runTimes == "history")
	if err != nil {
		return nil, err
	}
	o := &outlook{at: rules.From, folder: e.hosts(), waiting: map[*models.Job]int{}, Forecast: &findings.Forecast{
		At: results.Figure(at.Seconds()), RunTimes: runTimes, Jobs: []findings.Start{}, Assumed: e.assumedConfiguration(), NotModelled: e.notModelled(),
	}}
	jobs.Seen = o.submit
	if _, err := e.simulate(ctx, jobs, e.Scenario.Seed, sim.Observer{Done: o.done}, e.effects.NewRun(ctx, e.Scenario.Seed)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(o.Jobs, func(a, b findings.Start) int { return cmp.Compare(-b.StartIn, -a.StartIn) }) // unknown ones last
	o.Assumptions = e.forecastAssumptions(o)
	return o.Forecast, nil
}

func (o *outlook) submit(j *models.Job, _ *traces.Record, _ bool) {
	switch {
	case !feed.Alive(j, o.at):
	case j.Fate.Past != nil:
		if o.Running++; j.Fate.Past.Nodes == nil {
			o.unplaced++
		}
	default:
		o.waiting[j], o.Jobs = len(o.Jobs), append(o.Jobs, findings.Start{
			JobID: j.ID, StartIn: results.Figure(math.NaN()), User: j.User, Partition: j.Partition, GPUs: j.GPUs.Float(), CPUs: j.CPUs.Float(),
			Waited: results.Figure(o.at.Sub(j.Submit).Seconds()), RunTime: results.Figure(j.Duration.Seconds()),
		})
	}
}

func (o *outlook) done(out *sim.Outcome) error {
	i, waited := o.waiting[out.Job]
	if !waited {
		if out.State == sim.Rejected && feed.Alive(out.Job, o.at) {
			o.crowded++
		}
		return nil
	}
	s, longest := &o.Jobs[i], time.Duration(0)
	for _, w := range out.Waits {
		if w.Reason != sim.BeforeRun && w.Time > longest {
			s.Cause, longest = w.Reason.String(), w.Time
		}
	}
	if s.Cause = cmp.Or(out.Refusal, s.Cause); len(out.Periods) > 0 {
		first := out.Periods[0]
		s.StartIn, s.Nodes = results.Figure(first.Start.Sub(o.at).Round(time.Microsecond).Seconds()), string(o.folder.Append(nil, first.Allocation.AppendNodes(nil)))
	}
	return nil
}

func (e *Experiment) forecastAssumptions(o *outlook) []string {
	list, clock := findings.Statements{}, e.Clock()
	list.Add(true, "No further job is submitted and none is cancelled. A later one of higher priority would delay these.")
	list.Add(o.RunTimes == "limits", "Each job is assumed to run to its time limit and succeed. Most end sooner, so most starts will be earlier: see --run-times history.")
	list.Add(o.RunTimes == "history", "Each job is assumed to succeed, after the median of its user's last %d runs: of those longer than it has run so far, "+
		"and with its time limit if there are such. Without any, it runs to its limit.", feed.RecentRuns)
	list.Add(!e.Trace.StatesLimits, "The trace has no time limits, so they are assumed from those run times: %s.", e.limits.Describe())
	list.Add(o.at.Sub(e.Trace.LogEnd) > time.Hour, "The log ends at %s, which is %s earlier. Its last state is taken to hold still.",
		clock.Format(e.Trace.LogEnd), quantity.Roughly(o.at.Sub(e.Trace.LogEnd).Seconds()))
	list.Add(o.at < e.Trace.LogBegin, "The log is complete only from %s, so jobs that were running are missing.", clock.Format(e.Trace.LogBegin))
	list.Add(o.unplaced > 0, "The log does not name nodes of this cluster for %s that ran, so each is put on the first that hold it.", someJobs(o.unplaced))
	list.Add(o.crowded > 0, "WRONG CLUSTER? It has no room for %s that the log shows running, so the forecast goes without.", someJobs(o.crowded))
	list.Add(slices.ContainsFunc(o.Jobs, func(s findings.Start) bool { return !s.StartIn.Known() }),
		"A job without a start is held, refused, or would wait over %.0f days.", feed.Horizon.Hours()/24)
	list.Add(true, "Cluster: %s.", e.Cluster.Origin)
	return list
}
