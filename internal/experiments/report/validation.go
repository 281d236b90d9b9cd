package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/explain"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

const validationFile = "validation.json"

// mostGroups bounds the bars of a chart by user or by partition.
const mostGroups = 10

func (r *run) validationPage(name string) (*page, error) {
	var v findings.Validation
	if err := readJSON(r.folder, validationFile, &v); err != nil {
		return nil, err
	}
	var recorded, simulated []float64
	err := explain.Scan(r.folder, "validation.csv", func(row explain.Row) {
		recorded, simulated = append(recorded, row.Number("recorded_wait_s")), append(simulated, row.Number("simulated_wait_s"))
	})
	if err != nil {
		return nil, err
	}
	p := &page{Name: name, Kind: "Validation", Title: "The replay against the log: " + r.title(), Facts: r.facts(), Version: r.Version}
	if v.Assumed != "" {
		p.Warnings = append(p.Warnings, v.Assumed)
	}
	if v.NeverStarted > 0 {
		p.Warnings = append(p.Warnings, "The replay never starts "+quantity.Plural(v.NeverStarted, "job")+" that ran in the log, so the configuration does not fit it. They count as misses.")
	}
	if v.RecordWithinRange != nil {
		p.Findings = []string{fmt.Sprintf("%d phases of the scheduler's timers give mean waits from %s to %s. The record lies %s that range. A what-if that moves the mean by less has shown nothing.",
			len(v.Phases), span(v.LowestMeanWait), span(v.HighestMeanWait), map[bool]string{true: "within", false: "outside"}[*v.RecordWithinRange])}
	}
	p.Tiles = []tile{
		{"Jobs compared", quantity.Commas(v.Jobs), "of " + quantity.Commas(r.summary.Jobs)},
		{"Recorded mean wait", span(v.RecordedMeanWait), "in the log"},
		{"Simulated mean wait", span(v.SimulatedMeanWait), signed(v.MeanWaitError) + " against the log"},
		{"Starts within 60 s", percent(v.ShareWithin60s), "half within " + span(v.MedianStartError)},
		{"On the same nodes", percent(v.ShareSameNodes), percent(v.ShareSameState) + " ended the same way"},
	}
	p.add("Waits", "", draw(pairChart(recorded, simulated), cumulativeChart("Distribution of waits", "Of the jobs that started.",
		chart.Line{Name: "recorded", Points: cumulative(known(recorded))}, chart.Line{Name: "simulated", Points: cumulative(known(simulated))})))
	var parts []figure
	for _, part := range []struct {
		title  string
		groups []findings.Group
		most   int
	}{{"time of submission", v.OverTime, len(v.OverTime)}, {"job size", v.BySize, len(v.BySize)}, {"partition", v.ByPartition, mostGroups}, {"user", v.ByUser, mostGroups}} {
		if len(part.groups) > 1 {
			parts = append(parts, draw(groupChart(part.title, part.groups, part.most, len(v.Phases) > 1))...)
		}
	}
	p.add("In parts", "", parts)
	if len(v.WorstMisses) > 0 {
		p.add("Worst misses", "", nil, table{Head: []string{"Job", "User", "Likely cause, as a guess", "Size", "Recorded wait", "Simulated"}, Labels: 3,
			Rows: each(v.WorstMisses, func(m findings.Miss) []string {
				return []string{m.JobID, orUnknown(m.User), m.Cause, m.Size, span(m.RecordedWait), strings.Replace(span(m.SimulatedWait), unknown, "never", 1)}
			})})
	}
	r.addCaveats(p, v.Assumptions)
	p.Commands = r.commands("validate", "--phases", strconv.Itoa(len(v.Phases)))
	return p, nil
}

// known returns the waits that are, in rising order.
func known(waits []float64) []float64 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(waits)), math.IsNaN)
}

// pairChart has a point for each job, or for an even sample of them.
func pairChart(recorded, simulated []float64) chart.Lines {
	const most = 1500
	every, longest := 1+len(recorded)/most, 1.0
	jobs := chart.Line{Name: "a job", Apart: true}
	for i := 0; i < len(recorded); i += every {
		if p := (chart.Point{X: max(recorded[i], 1), Y: max(simulated[i], 1)}); !math.IsNaN(p.X + p.Y) {
			jobs.Points, longest = append(jobs.Points, p), max(longest, p.X, p.Y)
		}
	}
	c := chart.Lines{Title: "Job by job", Note: "Waits under a second are drawn at 1 s.", X: waitAxis(longest), Y: waitAxis(longest), Width: half, Height: 220}
	if c.X.Label, c.Y.Label = "Recorded wait (logarithmic)", "Simulated wait"; every > 1 {
		c.Note += fmt.Sprintf(" One job in %d is drawn.", every)
	}
	c.Series = []chart.Line{jobs, {Name: "exact", Reference: true, Points: []chart.Point{{X: 1, Y: 1}, {X: longest, Y: longest}}}}
	return c
}

func groupChart(by string, groups []findings.Group, most int, phased bool) chart.Bars {
	note := ""
	if phased {
		note = "The range is over the phases of the scheduler's timers."
	}
	if len(groups) > most {
		groups = slices.SortedStableFunc(slices.Values(groups), func(a, b findings.Group) int { return b.Jobs - a.Jobs })
		groups, note = groups[:most], fmt.Sprintf("The %d of %s with the most jobs. %s", most, quantity.Commas(len(groups)), note)
	}
	return bars("Mean wait by "+by, note, metricOf("mean_wait_s"), each(groups, func(g findings.Group) string { return g.Name }),
		chart.BarSeries{Name: "recorded", Values: each(groups, func(g findings.Group) float64 { return float64(g.RecordedMeanWait) })},
		estimates("simulated", each(groups, func(g findings.Group) findings.Estimate {
			return findings.Estimate{Mean: g.SimulatedMeanWait, Low: g.LowestMeanWait, High: g.HighestMeanWait}
		})))
}
