package experiment

import (
	"context"
	"fmt"
	"io"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// HoldOut returns when the last third of the trace begins, in whole weeks or days if it has three.
func (e *Experiment) HoldOut() (models.Time, findings.Confirmation, error) {
	r, _ := e.Resampling("auto") // only another choice can fail
	from := max(e.first, e.since, e.warm)
	length := (e.last.Sub(from) / 3 * 2).Truncate(time.Second)
	if r.Unit != "" {
		length = time.Duration(r.Count-r.Count/3) * r.Length
	}
	if length <= 0 {
		return 0, findings.Confirmation{}, fmt.Errorf("all jobs of %s come at once, so none can be held back to confirm a setting: use dryrack compare", e.Scenario.Trace)
	}
	cut := from.Add(length)
	return cut, findings.Confirmation{
		Searched: "the first " + quantity.Roughly(length.Seconds()), HeldOut: "the last " + quantity.Roughly(e.last.Sub(cut).Seconds()),
	}, nil
}

// before ends a source at a time.
type before struct {
	jobs sim.Source
	end  models.Time
}

func (b before) Next() (*models.Job, error) {
	j, err := b.jobs.Next()
	if err == nil && j.Submit >= b.end {
		return nil, io.EOF
	}
	return j, err
}

// ReplayUntil runs only the jobs submitted before end.
func (e *Experiment) ReplayUntil(ctx context.Context, end models.Time, watch Watcher) (*results.Summary, error) {
	part, all := *e, e.jobs()
	part.last = end
	jobs := feed.Rules{Cluster: e.Cluster, Limits: e.limits, From: e.since}.Jobs(before{all, end})
	see := watch(&part)
	return part.summarise(ctx, jobs, nil, func(o *sim.Outcome) { jobs.Tally = all.Tally; see(o) })
}

// ResamplingFrom says how the jobs from cut on are redrawn.
func (e *Experiment) ResamplingFrom(cut models.Time) Resampling {
	late := *e
	late.warm = cut
	r, _ := late.Resampling("auto") // only another choice can fail
	return r
}
