package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

type plan struct{ findings.Plan }

func planPages(folder, name string) ([]*page, error) {
	const file = "plan.json"
	var x plan
	if _, _, err := readStamped(folder, file, &x); err != nil {
		return nil, err
	} else if !x.whole() {
		return nil, damaged(filepath.Join(folder, file), errEmpty)
	}
	title := map[string]string{
		findings.PlanNodes: "How many nodes?", findings.PlanLoad: "How much load?", findings.PlanHardware: "Which hardware?", findings.PlanSettings: "Which settings?",
	}[x.Question]
	p := decisionPage(name, "Plan", cmp.Or(title, "A plan"), x.Provenance, x.Caveats)
	p.Facts = []fact{{"Targets", strings.Join(each(x.Targets, func(t findings.Target) string { return t.Text }), "; ")}, {"Workload", x.Workload}, {"Policy", x.Policy}}
	p.Findings = slices.DeleteFunc([]string{x.Answer, x.Bottleneck}, func(text string) bool { return text == "" })
	if !x.Met {
		p.Warnings = append([]string{"No trial met the targets. The figures are those of the best that was reached."}, p.Warnings...)
	}
	p.Tiles = x.tiles()
	var figures []figure
	for i := range x.Targets {
		figures = append(figures, draw(x.chart(i))...)
	}
	if x.Question == findings.PlanNodes || x.Question == findings.PlanLoad {
		line := chart.Line{Points: each(x.Trials, func(t findings.Trial) chart.Point { return chart.Point{X: x.setting(t), Y: float64(t.Utilization)} })}
		c := curves("Utilisation while jobs arrive", "", x.settingName(), metricOf("utilization"), line)
		c.Y = shareAxis("")
		figures = append(figures, draw(c)...)
	}
	p.add("What was tried", "", figures, x.trials())
	if c := x.Confirmation; c != nil {
		held := table{Head: []string{"Target", "Verdict", "Today", "Best", "Change (95% interval)"}, Labels: 2}
		for i, t := range x.Targets {
			format := metricOf(t.Metric).format
			held.Rows = append(held.Rows, []string{t.Text, c.Changes[i].Verdict, interval(c.Today[i], format), interval(c.Best[i], format), interval(c.Changes[i].Relative, signed[float64])})
		}
		p.add("On jobs that the search did not see", fmt.Sprintf("Searched: %s. Held out: %s. %s", c.Searched, c.HeldOut, c.Method), nil, held)
	}
	if x.Replay != "" {
		p.Commands = append(p.Commands, fact{"To replay the chosen trial", x.Replay})
	}
	if len(x.Lines) > 0 {
		p.Commands = append(p.Commands, fact{"The lines to change in slurm.conf", strings.Join(x.Lines, "\n")})
	}
	return []*page{p}, nil
}

// whole reports whether the lists agree in length.
func (x *plan) whole() bool {
	n, c := len(x.Targets), x.Confirmation
	return n > 0 && x.Chosen >= 0 && x.Chosen < len(x.Trials) && (c == nil || min(len(c.Today), len(c.Best), len(c.Changes)) >= n) &&
		!slices.ContainsFunc(x.Trials, func(t findings.Trial) bool {
			return len(t.Values) < n || x.Question == findings.PlanHardware && t.Cost == nil
		})
}

func (x *plan) targetName(i int) string {
	t := x.Targets[i]
	return strings.TrimSuffix(metricOf(t.Metric).title+", "+t.Class, ", ")
}

func (x *plan) tiles() []tile {
	chosen := x.Trials[x.Chosen]
	var tiles []tile
	if x.Question == findings.PlanNodes || x.Question == findings.PlanHardware {
		tiles = append(tiles, tile{"Nodes", quantity.Commas(chosen.Nodes), quantity.Commas(x.NodesToday) + " today"})
	}
	if x.Question == findings.PlanLoad || chosen.Load != 1 {
		tiles = append(tiles, tile{"Load", number(chosen.Load) + "×", "of today's"})
	}
	if c := chosen.Cost; c != nil {
		tiles = append(tiles, tile{"Cost", number(c.Total), strings.TrimSpace(x.Currency + " with electricity")})
	}
	for i, t := range x.Targets {
		format, detail := metricOf(t.Metric).format, "of the chosen trial"
		if t.Bound.Known() {
			detail = map[bool]string{false: "target: at most ", true: "target: at least "}[t.AtLeast] + format(float64(t.Bound))
		}
		tiles = append(tiles, tile{x.targetName(i), format(float64(chosen.Values[i])), detail})
	}
	return append(tiles, tile{"Utilisation", percent(chosen.Utilization), "while jobs arrive"}, tile{"Replays", quantity.Commas(x.Replays), quantity.Plural(x.Seeds, "seed") + " for each trial"})
}

func (x *plan) setting(t findings.Trial) float64 {
	switch x.Question {
	case findings.PlanLoad:
		return float64(t.Load)
	case findings.PlanHardware:
		return float64(t.Cost.Total)
	}
	return float64(t.Nodes)
}

func (x *plan) settingName() string {
	return map[string]string{findings.PlanNodes: "Nodes", findings.PlanLoad: "Load, as a multiple of today's", findings.PlanHardware: strings.TrimSuffix("Cost in "+x.Currency, " in ")}[x.Question]
}

// chart sets one target's figure against what the plan varies.
func (x *plan) chart(target int) drawing {
	t, m, note := x.Targets[target], metricOf(x.Targets[target].Metric), ""
	if x.Seeds > 1 {
		note = fmt.Sprintf("Each is the worst of %d seeds.", x.Seeds)
	}
	if x.Question == findings.PlanSettings {
		trials := x.Trials[:min(len(x.Trials), 12)]
		return bars(x.targetName(target), note, m, each(trials, func(t findings.Trial) string { return t.Name }),
			chart.BarSeries{Values: each(trials, func(t findings.Trial) float64 { return float64(t.Values[target]) })})
	}
	point := func(t findings.Trial) chart.Point { return chart.Point{X: x.setting(t), Y: float64(t.Values[target])} }
	tried, others := chart.Line{Name: "tried"}, chart.Line{Name: "others", Apart: true}
	for _, trial := range x.Trials {
		if trial.Cost != nil && !trial.Cost.OnFront {
			others.Points = append(others.Points, point(trial))
		} else {
			tried.Points = append(tried.Points, point(trial))
		}
	}
	if x.Question == findings.PlanHardware {
		tried.Name = "front"
	}
	lines := []chart.Line{tried, {Name: map[bool]string{true: "chosen", false: "best reached"}[x.Met], Ring: true, Points: []chart.Point{point(x.Trials[x.Chosen])}}}
	if len(others.Points) > 0 {
		lines = append(lines, others)
	}
	if xs := each(x.Trials, x.setting); t.Bound.Known() {
		lines = append(lines, chart.Line{Name: "target", Reference: true, Points: []chart.Point{{X: slices.Min(xs), Y: float64(t.Bound)}, {X: slices.Max(xs), Y: float64(t.Bound)}}})
	}
	c := curves(x.targetName(target), note, x.settingName(), m, lines...)
	if x.Question == findings.PlanHardware {
		c.X = chart.Axis{Label: x.settingName(), Format: number[float64]} // prices are not round
		if top := c.Y.Ticks; x.Budget > 0 {
			top = append(known(each(x.Trials, func(t findings.Trial) float64 { return point(t).Y })), top...)
			budget := []chart.Point{{X: float64(x.Budget)}, {X: float64(x.Budget), Y: slices.Max(append(top, 0))}}
			c.Series = append(c.Series, chart.Line{Name: "budget (upright)", Reference: true, Points: budget})
		}
	}
	// Too few nodes give waits of weeks, beside which the target would lie on the axis.
	if worst := slices.Max(append(known(each(x.Trials, func(t findings.Trial) float64 { return point(t).Y })), 0)); strings.HasSuffix(m.key, "_s") && t.Bound >= 1 && worst > 20*float64(t.Bound) {
		c.Y, c.Note = waitAxis(worst), strings.TrimSpace(note+" The scale is logarithmic, and less than a second is drawn at 1 s.")
		c.Y.Label = ""
		for _, line := range c.Series {
			for i := range line.Points {
				line.Points[i].Y = max(line.Points[i].Y, 1)
			}
		}
	}
	return c
}

func (x *plan) trials() table {
	all := table{Head: []string{"Trial", "Meets the targets"}, Labels: 2}
	if x.Seeds > 1 {
		all.Caption = fmt.Sprintf("The figures of the targets are the worst of %d seeds", x.Seeds)
	}
	for i := range x.Targets {
		all.Head = append(all.Head, x.targetName(i))
	}
	if all.Head = append(all.Head, "Utilisation", "Energy (kWh)"); x.Question == findings.PlanHardware {
		all.Head = append(all.Head, "Purchase", "Electricity", "Total")
	}
	for n, t := range x.Trials {
		name := strings.TrimPrefix(t.Name+", "+quantity.Plural(t.Nodes, "node"), ", ")
		switch x.Question {
		case findings.PlanLoad:
			name = number(t.Load) + "× load"
		case findings.PlanSettings:
			name = t.Name
		}
		verdict := []string{yes(t.Met), t.Miss, map[bool]string{true: "overloaded"}[t.Overloaded], map[bool]string{true: "chosen"}[n == x.Chosen && x.Met]}
		if t.Cost != nil && t.Cost.OnFront {
			verdict = append(verdict, "on the front")
		}
		row := []string{name, strings.Join(slices.DeleteFunc(verdict, func(word string) bool { return word == "" }), "; ")}
		for i, target := range x.Targets {
			row = append(row, metricOf(target.Metric).format(float64(t.Values[i])))
		}
		if row = append(row, percent(t.Utilization), number(t.Energy)); x.Question == findings.PlanHardware {
			row = append(row, number(t.Cost.Purchase), number(t.Cost.Electricity), number(t.Cost.Total))
		}
		all.Rows = append(all.Rows, row)
	}
	return all
}
