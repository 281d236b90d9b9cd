package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
)

// decisionPage begins the page of a comparison, a sweep or a plan.
func decisionPage(name, kind, title string, from findings.Provenance, c findings.Caveats) *page {
	p := &page{Name: name, Kind: kind, Title: title, Version: from.Version, Warnings: c.Warnings}
	p.list("What this rests on", c.Assumptions)
	p.list("About the input", c.Notes)
	p.addProvenance(from)
	return p
}

func (p *page) addProvenance(from findings.Provenance) {
	p.Commands = append(p.Commands, fact{"From the folder in which it was typed", from.Command})
	p.list("Inputs, with their SHA-256", each(from.Inputs, func(in findings.Input) string { return fmt.Sprintf("%s (%s): %s", nearby(in.Path), in.Role, in.SHA256) }))
}

// measuredMetrics returns the main metrics for which any of some sets has a value above 0. CPUs count only without GPUs.
func measuredMetrics(sets []map[string]findings.Estimate) []metric {
	has := func(key string) bool {
		return slices.ContainsFunc(sets, func(set map[string]findings.Estimate) bool { return set[key].Mean > 0 })
	}
	return slices.DeleteFunc(metrics(), func(m metric) bool {
		return !has(m.key) && m.key != "mean_wait_s" || m.key == "cpu_utilization" && has("gpu_utilization")
	})
}

func estimateOf(set map[string]findings.Estimate, key string) findings.Estimate {
	if e, ok := set[key]; ok {
		return e
	}
	none := results.Figure(math.NaN())
	return findings.Estimate{Mean: none, Low: none, High: none}
}

const intervalNote = "The ranges are 95% intervals."

func comparisonPages(folder, name string) ([]*page, error) {
	var c findings.Comparison
	if _, _, err := readStamped(folder, "comparison.json", &c); err != nil {
		return nil, err
	} else if len(c.Policies) == 0 {
		return nil, damaged(folder+"/comparison.json", errEmpty)
	}
	names := each(c.Policies, func(a findings.Alternative) string {
		if a.Oracle {
			return a.Name + " (oracle)"
		}
		return a.Name
	})
	title := fmt.Sprintf("%d alternatives against %s", len(names)-1, names[0])
	if len(names) == 2 {
		title = names[1] + " against " + names[0]
	}
	p := decisionPage(name, "Comparison", title, c.Provenance, c.Caveats)
	p.Findings, p.Facts = c.Findings, []fact{{"Workload", c.Workload}, {"Runs of each", fmt.Sprint(c.Seeds)}}
	for i, a := range c.Policies[:min(len(c.Policies), 6)] {
		t := tile{"Mean wait: " + names[i], span(estimateOf(a.Metrics, "mean_wait_s").Mean), "the baseline"}
		if change, ok := a.Changes["mean_wait_s"]; ok {
			t.Detail = change.Verdict + ": " + interval(change.Relative, signed[float64])
		}
		p.Tiles = append(p.Tiles, t)
	}
	shown := measuredMetrics(each(c.Policies, func(a findings.Alternative) map[string]findings.Estimate { return a.Metrics }))
	var figures []figure
	for _, m := range shown[:min(len(shown), 4)] {
		figures = append(figures, draw(bars(m.title, intervalNote+" They can overlap although the paired difference is clear.", m, names,
			estimates("", each(c.Policies, func(a findings.Alternative) findings.Estimate { return estimateOf(a.Metrics, m.key) }))))...)
	}
	p.add("Figures", c.Method, figures)
	for i, a := range c.Policies[1:] {
		changes := table{Head: []string{"Figure", "Verdict", names[0], names[i+1], "Change (95% interval)"}, Labels: 2}
		for _, m := range shown {
			change := a.Changes[m.key]
			changes.Rows = append(changes.Rows, []string{
				m.title, orUnknown(change.Verdict), m.format(float64(estimateOf(c.Policies[0].Metrics, m.key).Mean)),
				m.format(float64(estimateOf(a.Metrics, m.key).Mean)), interval(change.Relative, signed[float64]),
			})
		}
		p.add("Who gains under "+names[i+1], "", gainCharts(a.Groups), changes)
	}
	return []*page{p}, nil
}

// gainCharts show who gains and who loses.
func gainCharts(all []findings.GroupChange) (figures []figure) {
	for _, by := range []string{"size", "user", "account"} {
		groups := slices.DeleteFunc(slices.Clone(all), func(g findings.GroupChange) bool { return g.By != by || !g.Difference.Mean.Known() })
		note := "Below zero is a shorter wait. The intervals hold for all groups together, at 95%."
		if by != "size" {
			slices.SortStableFunc(groups, func(a, b findings.GroupChange) int { return cmp.Compare(a.Difference.Mean, b.Difference.Mean) })
			if n := len(groups); n > mostGroups {
				groups, note = slices.Delete(groups, mostGroups/2, n-mostGroups/2), fmt.Sprintf("The %d at each end, of %d. %s", mostGroups/2, n, note)
			}
		}
		if len(groups) > 1 {
			figures = append(figures, draw(bars("Change in mean wait, by "+by, note, metricOf("mean_wait_s"),
				each(groups, func(g findings.GroupChange) string { return g.Name }),
				estimates("", each(groups, func(g findings.GroupChange) findings.Estimate { return g.Difference }))))...)
		}
	}
	return figures
}
