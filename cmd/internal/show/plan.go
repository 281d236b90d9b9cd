package show

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// Plan returns a plan as a page of text, or its tables alone in another style.
func Plan(f *findings.Plan, style string) string {
	sheets := []sheet{trials(f)}
	if f.Confirmation != nil {
		sheets = append(sheets, confirmation(f))
	}
	switch style {
	case "csv":
		return planCSV(f)
	case "markdown", "latex":
		return typeset(style, sheets...)
	}
	var p page
	p.field("Workload", "%s", f.Workload)
	p.field("Policy", "%s", markOracle(f.Policy, f.Oracle))
	p.field("Search", "%s, %s", quantity.Plural(len(f.Trials), "trial"), quantity.Plural(f.Replays, "replay"))
	p.gap()
	p.field("Answer", "%s", f.Answer)
	p.field("Bottleneck", "%s", f.Bottleneck)
	if len(f.Lines) > 0 {
		p.WriteString("\nIn slurm.conf\n  " + Printable(strings.Join(f.Lines, "\n  ")) + "\n")
	}
	for _, s := range sheets {
		p.sheet(s)
	}
	if f.Confirmation != nil {
		p.paragraphs([]string{f.Confirmation.Method})
	}
	p.paragraphs(f.Warnings)
	p.decisionCaveats(f.Caveats)
	if f.Replay != "" {
		p.WriteString("\nTo replay the answer: " + Printable(f.Replay) + "\n")
	}
	return p.String()
}

func targetTitle(t findings.Target) string {
	return strings.TrimSpace(metricTitle(t.Metric) + strings.TrimPrefix("["+t.Class+"]", "[]"))
}

func trials(f *findings.Plan) sheet {
	const mostSettings = 20
	money := func(amount results.Figure) string { return quantity.Commas(int64(math.Round(float64(amount)))) }
	var s sheet
	// lead returns the cells that say what a trial is.
	var header []string
	var lead func(t findings.Trial) []string
	switch f.Question {
	case findings.PlanLoad:
		s.align, header, lead = "r", []string{"load"}, func(t findings.Trial) []string { return []string{fmt.Sprintf("%.2fx", t.Load)} }
	case findings.PlanSettings:
		s.align, header, lead = "l", []string{"Settings"}, func(t findings.Trial) []string { return []string{t.Name} }
		s.title = "On the part that was searched:"
	case findings.PlanHardware:
		s.align, header = "lrrrr", []string{"Hardware", "nodes", "purchase", "electricity", "total"}
		s.title = strings.TrimSuffix("The front, on which each is the best for its cost, in "+f.Currency, ", in ") + ":"
		lead = func(t findings.Trial) []string {
			return []string{t.Name, quantity.Commas(t.Nodes), money(t.Cost.Purchase), money(t.Cost.Electricity), money(t.Cost.Total)}
		}
	default:
		s.align, header, lead = "r", []string{"nodes"}, func(t findings.Trial) []string { return []string{quantity.Commas(t.Nodes)} }
	}
	for _, t := range f.Targets {
		if header = append(header, targetTitle(t)); f.Seeds > 1 {
			header = append(header, "95% interval", fmt.Sprint("worst of ", f.Seeds))
		}
	}
	s.align += strings.Repeat("r", len(header)-len(s.align)) + "rl"
	s.add(append(header, "utilisation", "")...)
	for i, t := range f.Trials {
		if i != f.Chosen && (t.Cost != nil && !t.Cost.OnFront || f.Question == findings.PlanSettings && i > mostSettings) {
			continue
		}
		cells := lead(t)
		for k, goal := range f.Targets {
			if cells = append(cells, metricValue(goal.Metric, t.Estimates[k].Mean)); f.Seeds > 1 {
				cells = append(cells, metricInterval(goal.Metric, t.Estimates[k]), metricValue(goal.Metric, t.Values[k]))
			}
		}
		s.add(append(cells, percent(t.Utilization), trialMarks(f, i))...)
	}
	return s
}

func trialMarks(f *findings.Plan, index int) string {
	t := f.Trials[index]
	when := func(is bool, mark string) string { return map[bool]string{true: mark}[is] }
	bounded := slices.ContainsFunc(f.Targets, func(t findings.Target) bool { return t.Bound.Known() })
	miss, _, _ := strings.Cut(t.Miss, ":")
	marks := []string{
		when(bounded, cmp.Or(when(t.Met, "meets"), "misses")), miss, when(t.Overloaded, "overloaded"), when(f.Oracle, "oracle"),
		when(index == f.Chosen, cmp.Or(when(f.Met, "chosen"), "best reached")),
	}
	return strings.Join(slices.DeleteFunc(marks, func(mark string) bool { return mark == "" }), ", ")
}

func confirmation(f *findings.Plan) sheet {
	c := f.Confirmation
	s := sheet{title: markOracle("On "+c.HeldOut+", which the search did not see", f.Oracle) + ":", align: "lrrrrl"}
	s.add("Figure", "today", "best", "change", "95% interval", "verdict")
	for i, t := range f.Targets {
		s.add(append([]string{targetTitle(t), metricValue(t.Metric, c.Today[i].Mean), metricValue(t.Metric, c.Best[i].Mean)}, changeCells(t.Metric, c.Changes[i])...)...)
	}
	return s
}

func planCSV(f *findings.Plan) string {
	rows := [][]any{{
		"name", "nodes", "load", "oracle", "metric", "class", "mean", "low", "high", "worst", "met", "chosen", "miss",
		"overloaded", "utilization", "energy_kwh", "purchase", "electricity", "total", "on_front",
	}}
	for i, t := range f.Trials {
		cost := []any{"", "", "", ""}
		if c := t.Cost; c != nil {
			cost = []any{c.Purchase, c.Electricity, c.Total, c.OnFront}
		}
		for k, goal := range f.Targets {
			e := t.Estimates[k]
			rows = append(rows, append([]any{
				t.Name, t.Nodes, t.Load, f.Oracle, goal.Metric, goal.Class, e.Mean, e.Low, e.High, t.Values[k], t.Met, i == f.Chosen, t.Miss,
				t.Overloaded, t.Utilization, t.Energy,
			}, cost...))
		}
	}
	return tidy(rows)
}
