package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// Comparison returns a comparison as a page of text, or its tables alone in another style.
func Comparison(c *findings.Comparison, style string) string {
	sheets := []sheet{comparedFigures(c)}
	for _, a := range c.Policies[1:] {
		if s := gainsAndLosses(c.Policies[0], a); len(s.rows) > 1 {
			sheets = append(sheets, s)
		}
	}
	switch style {
	case "csv":
		return comparisonCSV(c)
	case "markdown", "latex":
		return typeset(style, sheets...)
	}
	var p page
	p.field("Workload", "%s", c.Workload)
	p.field("Method", "%s", c.Method)
	p.paragraphs(c.Findings)
	for _, s := range sheets {
		p.sheet(s)
	}
	p.paragraphs(c.Warnings)
	p.decisionCaveats(c.Caveats)
	return p.String()
}

func comparedFigures(c *findings.Comparison) sheet {
	s := sheet{align: "llrrrrl"}
	s.add("Figure", "Of", "value", "95% interval", "change", "95% interval", "verdict")
	some := func(key string) bool {
		return slices.ContainsFunc(c.Policies, func(a findings.Alternative) bool { return a.Metrics[key].Mean > 0 })
	}
	keys := []string{"mean_wait_s", "p95_wait_s", "mean_jct_s", "mean_bounded_slowdown", "makespan_s"}
	keys = append(keys, slices.DeleteFunc([]string{"gpu_utilization", "cpu_utilization", "energy_kwh", "preemptions", "unfinished", "rejected"}, func(key string) bool {
		return !some(key) || key == "cpu_utilization" && some("gpu_utilization")
	})...)
	for _, key := range keys {
		for i, a := range c.Policies {
			title, change := metricTitle(key), []string{"", "", ""}
			if i > 0 {
				title, change = "", changeCells(key, a.Changes[key])
			}
			s.add(append([]string{title, markOracle(a.Name, a.Oracle), metricValue(key, a.Metrics[key].Mean), metricInterval(key, a.Metrics[key])}, change...)...)
		}
	}
	return s
}

// gainsAndLosses lists every size, and the users and accounts at each extreme.
func gainsAndLosses(base, a findings.Alternative) sheet {
	const key = "mean_wait_s"
	s := sheet{align: "lrrrrrl"}
	s.add("Mean wait of", "jobs", "before", "after", "change", "interval", "verdict")
	var gain, lose []string
	for _, kind := range []string{"size", "user", "account"} {
		groups := slices.DeleteFunc(slices.Clone(a.Groups), func(g findings.GroupChange) bool { return g.By != kind })
		prefix, verdicts := "", map[string]int{}
		for _, g := range groups {
			verdicts[g.Verdict]++
		}
		if len(groups) < 2 && kind != "size" || len(groups) == 0 {
			continue
		}
		gain = append(gain, fmt.Sprintf("%d of %s", verdicts[findings.Better], quantity.Plural(len(groups), kind)))
		if n := verdicts[findings.Worse]; n > 0 {
			lose = append(lose, quantity.Plural(n, kind))
		}
		if kind != "size" {
			prefix, groups = kind+" ", slices.Concat(extremes(groups, -1), extremes(groups, 1))
		}
		for _, g := range groups {
			s.add(append([]string{prefix + cell(g.Name), quantity.Commas(int(g.Jobs + 0.5)), metricValue(key, g.Baseline), metricValue(key, g.MeanWait)}, changeCells(key, g.Change)...)...)
		}
	}
	s.title = fmt.Sprintf("From %s to %s. Clear gains: %s. Clear losses: %s.",
		markOracle(base.Name, base.Oracle), markOracle(a.Name, a.Oracle), strings.Join(gain, ", "), cmp.Or(strings.Join(lose, ", "), "none"))
	return s
}

// extremes returns the three groups whose waits change most in that direction, in all their jobs together. Clear changes come first.
func extremes(groups []findings.GroupChange, sign results.Figure) []findings.GroupChange {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g findings.GroupChange) bool { return !(sign*g.Difference.Mean > 0) })
	unclear := map[string]int{findings.Unclear: 1}
	slices.SortStableFunc(groups, func(a, b findings.GroupChange) int {
		return cmp.Or(unclear[a.Verdict]-unclear[b.Verdict], cmp.Compare(sign*b.Jobs*b.Difference.Mean, sign*a.Jobs*a.Difference.Mean))
	})
	return groups[:min(len(groups), 3)]
}

func comparisonCSV(c *findings.Comparison) string {
	rows := [][]any{{
		"name", "oracle", "by", "group", "metric", "mean", "low", "high",
		"difference", "difference_low", "difference_high", "relative", "relative_low", "relative_high", "verdict",
	}}
	change := func(c findings.Change) []any {
		return []any{c.Difference.Mean, c.Difference.Low, c.Difference.High, c.Relative.Mean, c.Relative.Low, c.Relative.High, c.Verdict}
	}
	for _, a := range c.Policies {
		for _, key := range slices.Sorted(maps.Keys(a.Metrics)) {
			e, rest := a.Metrics[key], slices.Repeat([]any{""}, 7)
			if c, ok := a.Changes[key]; ok {
				rest = change(c)
			}
			rows = append(rows, append([]any{a.Name, a.Oracle, "all", "", key, e.Mean, e.Low, e.High}, rest...))
		}
		for _, g := range a.Groups {
			rows = append(rows, append([]any{a.Name, a.Oracle, g.By, g.Name, "mean_wait_s", g.MeanWait, "", ""}, change(g.Change)...))
		}
	}
	return tidy(rows)
}
