package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
)

// searchPhases is the default number of seeds on which each setting is tried.
const searchPhases = 3

// combinations returns each way to take one value from every "KEY=A,B,C", as lines of KEY=VALUE.
func combinations(varied []string) ([][]string, error) {
	all, seen := [][]string{nil}, map[string]bool{}
	for _, text := range varied {
		at := strings.LastIndexByte(text, '=')
		if at <= 0 {
			return nil, fmt.Errorf("--vary %q names no values: write nodes=LO..HI, load=LO..HI, or a setting such as bf_window=1440,4320", text)
		}
		key, values := strings.TrimSpace(text[:at]), strings.Split(text[at+1:], ",")
		if lower := strings.ToLower(key); seen[lower] || lower == findings.PlanNodes || lower == findings.PlanLoad {
			return nil, fmt.Errorf("--vary %s is given twice, or beside a setting: ask one question at a time", key)
		}
		if seen[strings.ToLower(key)] = true; len(values) == 1 && grid.IsRange(values[0]) {
			var err error
			if values, err = grid.Range(values[0], mostTrials); err != nil {
				return nil, fmt.Errorf("--vary %q %w", text, err)
			}
		}
		if len(all)*len(values) > mostTrials {
			return nil, fmt.Errorf("the settings combine in over %s ways: try fewer values", quantity.Commas(mostTrials))
		}
		var more [][]string
		for _, lines := range all {
			for _, value := range values {
				more = append(more, append(slices.Clone(lines), key+"="+strings.TrimSpace(value)))
			}
		}
		all = more
	}
	return all, nil
}

// setting returns the candidate with those lines: in the site if there is one and the policy is Slurm, or else in the policy.
func (p *planner) setting(lines []string) candidate {
	return candidate{name: cmp.Or(strings.Join(lines, " "), "today's settings"), nodes: len(p.today.Cluster.Nodes), load: 1, change: func(s scenario.Scenario) (scenario.Scenario, error) {
		if p.today.Policy.RunsCommand {
			return s, errors.New("the policy is a command, and has no settings to search: use dryrack compare")
		}
		for _, line := range lines {
			key, value, _ := strings.Cut(line, "=")
			// A parameter of the policy would override the site's.
			if changed := scenario.WithParameter(s.Policy, key, value); !p.inSite() || strings.Count(changed, "=") == strings.Count(s.Policy, "=") {
				s.Policy = changed
			}
			if p.inSite() {
				s.Set = append(slices.Clone(s.Set), line)
			}
		}
		return s, nil
	}}
}

func (p *planner) inSite() bool {
	return p.today.Site != nil && p.today.Policy.Name == scenario.SlurmPolicy
}

func (p *planner) settingSearch() (func(context.Context) error, error) {
	all, err := combinations(p.Vary)
	return func(ctx context.Context) error {
		cut, parts, err := p.today.HoldOut()
		if err == nil {
			err = p.checkSettings(ctx, all)
		}
		if err != nil {
			return err
		}
		try := func(lines []string, today *trial) (*trial, error) {
			c := p.setting(lines)
			c.until = cut
			t, err := p.try(ctx, c, today)
			if err == nil {
				t.lines = lines
			}
			return t, err
		}
		today, err := try(nil, nil)
		if err != nil {
			return err
		}
		tried := make([]*trial, len(all))
		if err := p.Each(ctx, len(all), func(i int) (err error) { tried[i], err = try(all[i], today); return err }); err != nil {
			return err
		}
		slices.SortStableFunc(tried, p.better)
		f := p.found
		p.trials, p.chosen, f.NodesToday, f.Met = append([]*trial{today}, tried...), today, today.Nodes, today.Met
		f.Answer = fmt.Sprintf("Keep today's settings: none of the %s tried does better on %s.", quantity.Commas(len(all)), parts.Searched)
		if p.better(tried[0], today) < 0 {
			if err := p.confirm(ctx, tried[0], cut, parts); err != nil {
				return err
			}
		}
		if f.Bottleneck = p.bottleneck(p.chosen); !f.Met {
			f.Answer = fmt.Sprintf("NOT MET: no setting that was tried is shown to meet %s. %s", p.targetTexts(), f.Answer)
		}
		return nil
	}, err
}

// checkSettings refuses a wrong name or value before anything is replayed.
func (p *planner) checkSettings(ctx context.Context, all [][]string) error {
	return p.Each(ctx, len(all), func(i int) error {
		s, err := p.setting(all[i]).change(p.bases[0])
		var e *experiment.Experiment
		if err == nil {
			e, err = p.Prepare(s)
		}
		if err != nil {
			return fmt.Errorf("--vary %s: %w", strings.Join(all[i], " "), err)
		}
		e.Close()
		if i == 0 { // each key is in every combination
			batch.AddOnce(&p.found.Notes, batch.ReadingOf(e).Notes...)
		}
		return nil
	})
}

// settingLines words the change for slurm.conf, in which SchedulerParameters is one line with all its items.
func (p *planner) settingLines(best *trial) error {
	if !p.inSite() {
		return nil
	}
	_, c, err := best.scenario.ClusterSpec()
	if err != nil {
		return err
	}
	items := strings.ToLower("," + c.Site.Stated.SchedulerParameters + "," + p.today.Site.Stated.SchedulerParameters + ",")
	for _, line := range best.lines {
		switch key, _, _ := strings.Cut(strings.ToLower(line), "="); {
		case strings.Contains(items, ","+key+"=") || strings.Contains(items, ","+key+","):
			line = "SchedulerParameters=" + c.Site.Stated.SchedulerParameters
		case key == "qos" || key == "account" || key == "user":
			line = "# With sacctmgr: " + line
		case strings.Contains(line, " "):
			line += "  # and the rest as now"
		}
		batch.AddOnce(&p.found.Lines, line)
	}
	return nil
}
