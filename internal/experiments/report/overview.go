package report

import (
	"fmt"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// mostLines is as many as a chart has markers for.
const mostLines = 5

// digest is what is kept of a run once its jobs have been let go.
type digest struct {
	summary            results.Summary
	used               results.Figure
	from, to           float64
	utilization, queue []float64
	waits              []chart.Point
	// jobs is the same for runs of the same workload.
	jobs string
}

func (r *run) digest() *digest {
	d := &digest{summary: r.summary, used: r.utilization()}
	d.from, d.to = r.Span()
	d.utilization, d.queue = r.Utilization(d.from, d.to, steps), r.Queue(d.from, d.to, steps)
	var waits []float64
	var submits, gpus float64
	for i := range r.Jobs {
		j := &r.Jobs[i]
		if submits, gpus = submits+j.Submit, gpus+j.GPUs; r.measured(j) {
			waits = append(waits, j.Wait())
		}
	}
	slices.Sort(waits)
	d.waits, d.jobs = cumulative(waits), fmt.Sprintf("%d %.9g %.9g", len(r.Jobs), submits, gpus)
	return d
}

func runsOverview(pages []*page) []*page {
	runs := slices.DeleteFunc(slices.Clone(pages), func(p *page) bool { return p.run == nil })
	if len(runs) < 2 {
		return nil
	}
	p := &page{Name: "Side by side", Kind: "Overview", Title: quantity.Plural(len(runs), "run") + " side by side"}
	p.Findings = []string{"Each is one run, so a small difference may be chance. dryrack compare repeats them, and gives intervals."}
	if slices.ContainsFunc(runs, func(other *page) bool { return other.run.jobs != runs[0].run.jobs }) {
		p.Warnings = append(p.Warnings, "These runs did not have the same jobs, so their differences are not the policies' or the clusters' alone.")
	}
	figures := table{Head: []string{"Run", "Scenario", "Jobs", "Mean wait", "95th percentile", "Mean completion", "Utilisation", "Makespan"}, Labels: 2}
	var waits, queues, uses []chart.Line
	longest := 0.0
	for i, one := range runs {
		d, s := one.run, &one.run.summary
		figures.Rows = append(figures.Rows, []string{
			one.Name, one.Title, quantity.Commas(s.Jobs), span(s.MeanWait), span(s.P95Wait), span(s.MeanJCT), percent(d.used), span(s.Makespan),
		})
		for _, warning := range one.Warnings {
			p.Warnings = append(p.Warnings, one.Name+": "+warning)
		}
		if length := d.to - d.from; i < mostLines {
			longest, waits = max(longest, length), append(waits, chart.Line{Name: one.Name, Points: d.waits})
			queues = append(queues, chart.Line{Name: one.Name, Points: stepped(0, length, d.queue)})
			uses = append(uses, chart.Line{Name: one.Name, Points: stepped(0, length, coarser(d.utilization, 5))})
		}
	}
	note := ""
	if len(runs) > mostLines {
		note = fmt.Sprintf("The first %d runs.", mostLines)
	}
	x := timeAxis(0, longest, findings.Clock{}, 6)
	x.Label = "Time since the run began"
	p.add("Figures", "", nil, figures)
	p.add("Waits", "", draw(
		bars("Mean and 95th percentile", "", metricOf("mean_wait_s"), each(runs, func(p *page) string { return p.Name }),
			chart.BarSeries{Name: "mean", Values: each(runs, func(p *page) float64 { return float64(p.run.summary.MeanWait) })},
			chart.BarSeries{Name: "95th percentile", Values: each(runs, func(p *page) float64 { return float64(p.run.summary.P95Wait) })}),
		cumulativeChart("Distribution of waits", note, waits...)))
	p.add("Over time", "", draw(
		chart.Lines{Title: "Utilisation", Note: note, X: x, Y: shareAxis("Allocated"), Series: uses, Width: half, Height: 200},
		chart.Lines{Title: "Queue", Note: note, X: x, Y: chart.Axis{Label: "Jobs waiting", Format: number[float64]}, Series: queues, Width: half, Height: 200}))
	return []*page{p}
}

// coarser takes the mean of each n means, so that lines which cross often can be told apart.
func coarser(means []float64, n int) (out []float64) {
	for some := range slices.Chunk(means, n) {
		sum := 0.0
		for _, mean := range some {
			sum += mean
		}
		out = append(out, sum/float64(len(some)))
	}
	return out
}
