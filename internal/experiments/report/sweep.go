package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

func sweepPages(folder, name string) ([]*page, error) {
	const file, mostRows = "sweep.json", 500
	var s findings.Sweep
	if _, _, err := readStamped(folder, file, &s); err != nil {
		return nil, err
	} else if slices.ContainsFunc(s.Points, func(p findings.SweepPoint) bool { return len(p.Values) != len(s.Axes) }) {
		return nil, damaged(filepath.Join(folder, file), errEmpty)
	}
	keys := each(s.Axes, func(a findings.Axis) string { return a.Key })
	p := decisionPage(name, "Sweep", "A sweep over "+cmp.Or(strings.Join(keys, " and "), "seeds"), s.Provenance, s.Caveats)
	p.Source = &fact{"The sweep's file", s.Definition}
	p.Tiles = []tile{
		{"Cells", quantity.Commas(s.Cells), quantity.Plural(len(s.Seeds), "seed") + " at each point"},
		{"Done", quantity.Commas(s.Done), percent(float64(s.Done) / float64(s.Cells))},
		{"Failed", quantity.Commas(s.Failed), "and in no figure"},
	}
	if !s.Complete {
		p.Warnings = append(p.Warnings, "This sweep has not ended, so it has no figures yet. Run its command again to resume it.")
		return []*page{p}, nil
	}
	shown := measuredMetrics(each(s.Points, func(p findings.SweepPoint) map[string]findings.Estimate { return p.Metrics }))
	var figures []figure
	for _, m := range shown[:min(len(shown), 6)] {
		figures = append(figures, sweepChart(&s, m)...)
	}
	p.add("Figures", "", figures)
	shown = shown[:min(len(shown), 5)]
	all := table{Head: slices.Concat(keys, []string{"Note"}, each(shown, func(m metric) string { return m.title })), Labels: len(keys) + 1}
	for _, point := range s.Points[:min(len(s.Points), mostRows)] {
		all.Rows = append(all.Rows, slices.Concat(point.Values, []string{pointNote(point)},
			each(shown, func(m metric) string { return interval(estimateOf(point.Metrics, m.key), m.format) })))
	}
	lead := "Means over the seeds, with 95% intervals. results.csv has each cell."
	if len(s.Points) > mostRows {
		lead += fmt.Sprintf(" These are the first %d of %s.", mostRows, quantity.Plural(len(s.Points), "point"))
	}
	p.add("Every point", lead, nil, all)
	return []*page{p}, nil
}

func pointNote(p findings.SweepPoint) string {
	var notes []string
	if p.Oracle {
		notes = append(notes, "oracle")
	}
	if p.Overloaded > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d overloaded", p.Overloaded, p.Runs))
	}
	if p.Error != "" {
		notes = append(notes, "failed: "+p.Error)
	}
	return strings.Join(notes, "; ")
}

// across returns the axis to draw along: the longest of numbers, or else the longest. It is -1 if there is none.
func across(axes []findings.Axis) (along int, numeric bool) {
	along = -1
	for i, a := range axes {
		numbers := len(a.Values) > 1 && !slices.ContainsFunc(a.Values, func(v string) bool {
			n, err := strconv.ParseFloat(v, 64)
			return err != nil || !results.Figure(n).Known()
		})
		if along < 0 || numbers && !numeric || numbers == numeric && len(a.Values) > len(axes[along].Values) {
			along, numeric = i, numbers
		}
	}
	return along, numeric
}

// sweepChart has a series for each choice of the other axes.
func sweepChart(s *findings.Sweep, m metric) []figure {
	const mostBars = 16
	along, numeric := across(s.Axes)
	if along < 0 {
		return nil
	}
	axis := s.Axes[along]
	var names []string
	var series [][]findings.Estimate
	for _, point := range s.Points {
		var words []string
		for i, value := range point.Values {
			if _, err := strconv.ParseFloat(value, 64); i != along && len(s.Axes[i].Values) > 1 && err == nil {
				words = append(words, s.Axes[i].Key+" "+value)
			} else if i != along && len(s.Axes[i].Values) > 1 {
				words = append(words, value)
			}
		}
		at := slices.Index(names, strings.Join(words, ", "))
		if at < 0 {
			at, names, series = len(names), append(names, strings.Join(words, ", ")), append(series, nil)
		}
		series[at] = append(series[at], estimateOf(point.Metrics, m.key))
	}
	note := ""
	if len(s.Seeds) > 1 {
		note = intervalNote
	}
	if len(series) > mostLines {
		series, note = series[:mostLines], fmt.Sprintf("%s The first %d of %d series; the table has the others.", note, mostLines, len(series))
	}
	if !numeric {
		if len(axis.Values) > mostBars {
			note += fmt.Sprintf(" The first %d values of %s.", mostBars, axis.Key)
		}
		var list []chart.BarSeries
		for i, one := range series {
			list = append(list, estimates(names[i], one[:min(len(one), mostBars)]))
		}
		return draw(bars(m.title+" by "+axis.Key, note, m, axis.Values[:min(len(axis.Values), mostBars)], list...))
	}
	xs := each(axis.Values, func(v string) float64 { n, _ := strconv.ParseFloat(v, 64); return n }) // across has checked them
	var lines []chart.Line
	for i, one := range series {
		line := chart.Line{Name: names[i]}
		for n, e := range one[:min(len(one), len(xs))] {
			line.Points = append(line.Points, chart.Point{X: xs[n], Y: float64(e.Mean), Low: float64(e.Low), High: float64(e.High)})
		}
		lines = append(lines, line)
	}
	return draw(curves(m.title, note, axis.Key, m, lines...))
}
