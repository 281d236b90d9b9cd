package experiment

import (
	"context"
	"fmt"
	"io"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// holdOut returns when the last third of the trace begins, in whole weeks or days if it has three.
func (e *Experiment) holdOut() (models.Time, results.Confirmation, error) {
	r, _ := e.resampling("auto") // only another choice can fail
	from := max(e.first, e.since, e.warm)
	length := (e.last.Sub(from) / 3 * 2).Truncate(time.Second)
	if r.unit != "" {
		length = time.Duration(r.Count-r.Count/3) * r.Length
	}
	if length <= 0 {
		return 0, results.Confirmation{}, fmt.Errorf("all jobs of %s come at once, so none can be held back to confirm a setting: use dryrack compare", e.Scenario.Trace)
	}
	cut := from.Add(length)
	return cut, results.Confirmation{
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

// replayUntil runs only the jobs submitted before end.
func (e *Experiment) replayUntil(ctx context.Context, end models.Time, watch watcher) (*results.Summary, error) {
	part, all := *e, e.jobs()
	part.last = end
	jobs := feed.Rules{Cluster: e.Cluster, Limits: e.limits, From: e.since}.Jobs(before{all, end})
	see := watch(&part)
	return part.observe(ctx, jobs, func(o *sim.Outcome) { jobs.Tally = all.Tally; see(o) })
}

// confirm sets best against today's settings on the jobs from cut on, and chooses it if it is clearly better there.
func (p *planner) confirm(ctx context.Context, best *trial, cut models.Time, c results.Confirmation) error {
	late, seeds := *p.today, max(p.found.Seeds, defaultSeeds)
	late.warm = cut
	r, _ := late.resampling("auto") // only another choice can fail
	n := r.runs(seeds)
	runs := make([]replay, 2*n)
	if err := p.each(ctx, 2*n, func(i int) (err error) {
		s := p.bases[0]
		s.Seed, s.WarmUp = s.Seed+uint64(i%n), string(quantity.AppendSeconds(nil, cut.Sub(max(late.first, late.since))))
		runs[i], err = p.replay(ctx, p.setting([][]string{nil, best.lines}[i/n]), s, r, r.unit != "" && i%n > 0)
		return err
	}); err != nil {
		return err
	}
	f := p.found
	c.Method, c.Confirmed, f.Confirmation = r.method(false, seeds), runs[n].lost <= runs[0].lost, &c
	todayMeets, bestMeets, gain, judged := true, true, -1, 0
	for i, goal := range p.targets {
		values := make([]float64, 2*n)
		for run := range values {
			values[run] = runs[run].values[i]
		}
		rule := interval.For(goal.Figure, r.Count)
		rule.Better = map[bool]int{true: 1, false: -1}[goal.AtLeast]
		c.Today, c.Best = append(c.Today, rule.Estimate(values[:n])), append(c.Best, rule.Estimate(values[n:]))
		c.Changes = append(c.Changes, rule.Change(values[:n], values[n:]))
		today, after := goal.Met(float64(c.Today[i].Mean)), goal.Met(float64(c.Best[i].Mean))
		todayMeets, bestMeets = todayMeets && today, bestMeets && after
		// A loss is tolerated only within a bound.
		if verdict := c.Changes[i].Verdict; verdict == results.Better && gain < 0 && (i == 0 || !today) {
			gain = i
		} else if verdict == results.Worse && (!goal.Bound.Known() || !after) {
			c.Confirmed, judged = false, i
		}
	}
	if c.Confirmed = c.Confirmed && gain >= 0; c.Confirmed {
		judged = gain
	}
	goal := p.targets[judged]
	there := fmt.Sprintf("on %s, which the search did not see, %s is %s against today's %s", c.HeldOut, goal.Name(), goal.Write(c.Best[judged].Mean), goal.Write(c.Today[judged].Mean))
	if r.unit == "" {
		f.Warnings = append(f.Warnings, "SHORT TRACE: what is held back is under three days, so the confirmation allows only for the phase of Slurm's timers. Export several weeks.")
	}
	if !c.Confirmed {
		f.Met, f.Answer = todayMeets, fmt.Sprintf("Keep today's settings. %s did best on %s, but %s: no clear gain.", best.Name, c.Searched, there)
		return nil
	}
	f.Met, p.chosen, f.Answer = bestMeets, best, fmt.Sprintf("Change to %s. It did best on %s, and %s.", best.Name, c.Searched, there)
	return p.settingLines(best)
}
