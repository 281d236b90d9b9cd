package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

// shares draws some totals as shares of their sum, the largest first.
func shares(title, note string, totals map[string]float64, name func(string) string) chart.Bars {
	keys, sum := slices.Sorted(maps.Keys(totals)), 0.0
	for _, key := range keys {
		sum += totals[key]
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(totals[b], totals[a]) })
	return bars(title, note, metric{format: percent[float64]}, each(keys, name), chart.BarSeries{Values: each(keys, func(key string) float64 { return totals[key] / sum })})
}

func (r *run) causeCharts() (figures []figure) {
	words, waits, waited, unused := findings.Causes(), map[string]float64{}, 0.0, 0.0
	for _, reason := range slices.Sorted(maps.Keys(r.summary.WaitByReason)) {
		waits[reason] = float64(r.summary.WaitByReason[reason])
		waited += waits[reason]
	}
	idle := r.Idle()
	for _, cause := range slices.Sorted(maps.Keys(idle)) {
		unused += idle[cause]
	}
	if unit := r.UnitName(); unused > 0 {
		note := "What is free goes to the waiting jobs that came nearest to using it, each up to its size."
		if !r.Detailed && waited > 0 {
			note += " The split between their reasons is estimated from each job's totals; --record full makes it exact."
		}
		title := fmt.Sprintf("Why %s %s-hours stood idle (%s of all)", number(unused/hour), unit, percent(unused*schedule.Unit/float64(r.Capacity())/(r.To-r.From)))
		figures = draw(shares(title, note, idle, idleTitle))
	}
	if waited > 0 {
		figures = append(figures, draw(shares("Why jobs waited "+number(waited/hour)+" hours in all", "Every second of every wait has one reason.",
			waits, func(reason string) string { return cmp.Or(words[reason].Title, reason) }))...)
	}
	return figures
}

func (r *run) waitCharts(d *digest) []figure {
	sizes := r.summary.BySize
	series := func(name string, of func(results.SizeClass) results.Figure) chart.BarSeries {
		return chart.BarSeries{Name: name, Values: each(sizes, func(k results.SizeClass) float64 { return float64(of(k)) })}
	}
	return draw(
		cumulativeChart("Distribution of waits", "Of the jobs that started.", chart.Line{Points: d.waits, Area: true}),
		bars("Waits by job size", "", metricOf("mean_wait_s"), each(sizes, sizeName),
			series("mean", func(k results.SizeClass) results.Figure { return k.MeanWait }),
			series("95th percentile", func(k results.SizeClass) results.Figure { return k.P95Wait })),
	)
}

// longestWaits returns the jobs that waited longest, of those that waited.
func (r *run) longestWaits() (jobs []int) {
	const most = 1000
	for i := range r.Jobs {
		if j := &r.Jobs[i]; r.measured(j) && j.Wait() > 0 {
			jobs = append(jobs, i)
		}
	}
	slices.SortFunc(jobs, func(a, b int) int { return cmp.Or(cmp.Compare(r.Jobs[b].Wait(), r.Jobs[a].Wait()), a-b) })
	return jobs[:min(len(jobs), most)]
}

// waitTables gives the figures by size, and the longest waits. index has those jobs' places in the timeline.
func (r *run) waitTables(longest []int, index map[int]int) []table {
	sizes := table{Caption: "By job size", Head: []string{"Size", "Jobs", "Mean wait", "Median", "95th", "Mean slowdown"}, Labels: 1}
	for _, k := range r.summary.BySize {
		sizes.Rows = append(sizes.Rows, []string{sizeName(k), quantity.Commas(k.Jobs), span(k.MeanWait), span(k.MedianWait), span(k.P95Wait), number(k.MeanSlowdown)})
	}
	if len(longest) == 0 {
		return []table{sizes}
	}
	jobs := table{Caption: "The longest waits: choose a job to have it explained", Head: []string{"Job", "User", "Size", "Wait"}, Labels: 2}
	for _, i := range longest[:min(len(longest), 8)] {
		j := &r.Jobs[i]
		jobs.Rows, jobs.Jobs = append(jobs.Rows, []string{j.ID, orUnknown(j.User), jobSize(j), span(j.Wait())}), append(jobs.Jobs, index[i])
	}
	return []table{sizes, jobs}
}
