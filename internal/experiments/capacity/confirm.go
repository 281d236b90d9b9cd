package capacity

import (
	"context"
	"fmt"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// confirm sets best against today's settings on the jobs from cut on, and chooses it if it is clearly better there.
func (p *planner) confirm(ctx context.Context, best *trial, cut models.Time, c findings.Confirmation) error {
	r, window, seeds := p.today.ResamplingFrom(cut), p.today.Window(), max(p.found.Seeds, batch.DefaultSeeds)
	n := r.Runs(seeds)
	runs := make([]replay, 2*n)
	if err := p.Each(ctx, 2*n, func(i int) (err error) {
		s := p.bases[0]
		s.Seed, s.WarmUp = s.Seed+uint64(i%n), string(quantity.AppendSeconds(nil, cut.Sub(max(window.First, window.Since))))
		runs[i], err = p.replay(ctx, p.setting([][]string{nil, best.lines}[i/n]), s, r, r.Unit != "" && i%n > 0)
		return err
	}); err != nil {
		return err
	}
	f := p.found
	c.Method, c.Confirmed, f.Confirmation = r.Method(false, seeds), runs[n].lost <= runs[0].lost, &c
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
		if verdict := c.Changes[i].Verdict; verdict == findings.Better && gain < 0 && (i == 0 || !today) {
			gain = i
		} else if verdict == findings.Worse && (!goal.Bound.Known() || !after) {
			c.Confirmed, judged = false, i
		}
	}
	if c.Confirmed = c.Confirmed && gain >= 0; c.Confirmed {
		judged = gain
	}
	goal := p.targets[judged]
	there := fmt.Sprintf("on %s, which the search did not see, %s is %s against today's %s", c.HeldOut, goal.Name(), goal.Write(c.Best[judged].Mean), goal.Write(c.Today[judged].Mean))
	if r.Unit == "" {
		f.Warnings = append(f.Warnings, "SHORT TRACE: what is held back is under three days, so the confirmation allows only for the phase of Slurm's timers. Export several weeks.")
	}
	if !c.Confirmed {
		f.Met, f.Answer = todayMeets, fmt.Sprintf("Keep today's settings. %s did best on %s, but %s: no clear gain.", best.Name, c.Searched, there)
		return nil
	}
	f.Met, p.chosen, f.Answer = bestMeets, best, fmt.Sprintf("Change to %s. It did best on %s, and %s.", best.Name, c.Searched, there)
	return p.settingLines(best)
}
