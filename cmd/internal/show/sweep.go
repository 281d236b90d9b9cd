package show

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// Sweep returns a complete sweep as a page of text, or its table alone in another style.
func Sweep(w *findings.Sweep, style string) string {
	const mostRows = 100
	s := sweptPoints(w)
	switch style {
	case "csv":
		return sweepCSV(w)
	case "markdown", "latex":
		return typeset(style, s)
	}
	var p page
	p.field("Sweep", "%s: %s with %s", quantity.Plural(w.Cells, "cell"), quantity.Plural(len(w.Points), "point"), quantity.Plural(len(w.Seeds), "seed"))
	if len(w.Points) > mostRows {
		s.rows, s.title = s.rows[:1+mostRows], fmt.Sprintf("The first %d points. --table csv gives all.", mostRows)
	}
	p.sheet(s)
	p.paragraphs(w.Warnings)
	p.list("Failed", SweepFailures(w))
	p.decisionCaveats(w.Caveats)
	return p.String()
}

// SweepFailures returns the errors of the first few points that had any.
func SweepFailures(w *findings.Sweep) (lines []string) {
	for _, point := range w.Points {
		if point.Error != "" && len(lines) < 5 {
			lines = append(lines, strings.TrimPrefix(strings.Join(point.Values, ", ")+": ", ": ")+point.Error)
		}
	}
	return lines
}

func sweptPoints(w *findings.Sweep) sheet {
	used := "cpu_utilization"
	if slices.ContainsFunc(w.Points, func(p findings.SweepPoint) bool { return p.Metrics["gpu_utilization"].Mean > 0 }) {
		used = "gpu_utilization"
	}
	var header []string
	for _, axis := range w.Axes {
		header = append(header, axis.Key)
	}
	figures := func(write func(key string) string, interval string) []string {
		cells := []string{write("mean_wait_s"), interval, write("p95_wait_s"), write("mean_jct_s"), write(used)}
		if len(w.Seeds) == 1 {
			return slices.Delete(cells, 1, 2)
		}
		return cells
	}
	titles := figures(metricTitle, "95% interval")
	s := sheet{align: strings.Repeat("l", len(header)) + strings.Repeat("r", len(titles)) + "l"}
	s.add(slices.Concat(header, titles, []string{""})...)
	for _, point := range w.Points {
		var marks []string
		for mark, is := range map[string]bool{
			"oracle": point.Oracle, "overloaded": point.Overloaded > 0, "rejects jobs": point.Metrics["rejected"].Mean > 0,
			fmt.Sprint(len(w.Seeds)-point.Runs, " failed"): point.Runs < len(w.Seeds),
		} {
			if is {
				marks = append(marks, mark)
			}
		}
		slices.Sort(marks)
		cells := figures(func(key string) string { return metricValue(key, point.Metrics[key].Mean) }, metricInterval("mean_wait_s", point.Metrics["mean_wait_s"]))
		s.add(slices.Concat(point.Values, cells, []string{strings.Join(marks, ", ")})...)
	}
	return s
}

func sweepCSV(w *findings.Sweep) string {
	var header []any
	for _, axis := range w.Axes {
		header = append(header, axis.Key)
	}
	rows := [][]any{append(header, "oracle", "runs", "overloaded_runs", "metric", "mean", "low", "high")}
	for _, point := range w.Points {
		for _, key := range slices.Sorted(maps.Keys(point.Metrics)) {
			var row []any
			for _, value := range point.Values {
				row = append(row, value)
			}
			e := point.Metrics[key]
			rows = append(rows, append(row, point.Oracle, point.Runs, point.Overloaded, key, e.Mean, e.Low, e.High))
		}
	}
	return tidy(rows)
}
