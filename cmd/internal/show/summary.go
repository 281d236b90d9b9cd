package show

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
)

// heading says what was simulated.
func (p *page) heading(e *experiment.Experiment) {
	setting := e.Scenario
	switch {
	case e.Trace != nil:
		p.field("Trace", "%s (%s), %s", filepath.Base(setting.Trace), e.Trace.Format, arrivals(e.Trace))
	case setting.Generate.Days > 0:
		p.field("Trace", "generated: %g days at load %g", setting.Generate.Days, setting.Generate.Load)
	default:
		p.field("Trace", "generated at load %g", setting.Generate.Load)
	}
	p.field("Cluster", "%s: %s", e.Cluster.Name, size(e.Cluster))
	if len(setting.Set) > 0 {
		p.field("Changed", "%s", strings.Join(setting.Set, "; "))
	}
	if setting.Placement != "" {
		setting.Policy += ", placement " + setting.Placement
	}
	p.field("Policy", "%s, seed %d", setting.Policy, setting.Seed)
}

// caveats lists what was left out of the input, and what was assumed.
func (p *page) caveats(e *experiment.Experiment, assumptions []string) {
	p.list("About the input", e.Notes)
	p.list("Settings that affect scheduling and are not modelled", unmodelled(e))
	p.list("What this rests on", assumptions)
}

func unmodelled(e *experiment.Experiment) (lines []string) {
	for i := 0; e.Site != nil && i < len(e.Site.NotModelled); i++ {
		lines = append(lines, e.Site.NotModelled[i].String())
	}
	return lines
}

// InputNotes returns what was skipped or ignored in the inputs, for a command that prints JSON.
func InputNotes(e *experiment.Experiment) []string {
	notes := slices.Clone(e.Notes)
	for _, line := range unmodelled(e) {
		notes = append(notes, "Not modelled: "+line)
	}
	return notes
}

// Run returns a run's summary.
func Run(e *experiment.Experiment, s *results.Summary) string {
	var p page
	p.heading(e)
	p.field("Jobs", "%s", counts(s))
	p.paragraphs(Warnings(s))
	if len(s.BySize) > 0 {
		p.gap()
		p.sizeTables(s, e.Cluster.Resources().GPUs > 0)
		p.gap()
		p.totals(s, e.Cluster.Resources().GPUs > 0)
		p.effects(s.Effects)
	}
	var rejections []string
	for _, r := range s.Rejections {
		rejections = append(rejections, fmt.Sprintf("%s (the first is %s): %s.", quantity.Plural(r.Jobs, "job"), textfile.Quote(r.FirstJob), r.Reason))
	}
	p.list("Rejected", rejections)
	p.caveats(e, s.Assumptions)
	return p.String()
}

func counts(s *results.Summary) string {
	text := fmt.Sprintf("%s: %s completed", quantity.Commas(s.Jobs), quantity.Commas(s.Completed))
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return quantity.Commas(n) + " of them " + what
	}
	if odd := join(some(s.TimedOut, "killed at their time limit"), some(s.Failed, "failed or cancelled")); odd != "" {
		text += " (" + odd + ")"
	}
	if text += fmt.Sprintf(", %s unfinished", quantity.Commas(s.Unfinished)); s.Withdrawn > 0 {
		text += " (" + some(s.Withdrawn, "still queued when cancelled or when the log ends, and in no figure") + ")"
	}
	text += fmt.Sprintf(", %s rejected", quantity.Commas(s.Rejected))
	if s.Preemptions > 0 {
		text += "; " + quantity.Plural(s.Preemptions, "restart")
	}
	if s.SkippedRecords > 0 {
		text += "; " + quantity.Plural(s.SkippedRecords, "record") + " skipped"
	}
	return text
}

// Warnings returns what a reader must know before trusting the figures.
func Warnings(s *results.Summary) []string {
	var warnings []string
	if s.Overloaded {
		warnings = append(warnings, fmt.Sprintf(
			"OVERLOAD: work arrived faster than this cluster and policy cleared it. At an offered load of %.2f, work that would fill "+
				"the cluster for %s was waiting when the last job arrived. Under overload waits grow with the length of the trace, "+
				"so these figures describe this trace only, not a steady state.", s.OfferedLoad, span(s.FinalBacklog)))
	}
	if s.Unfinished > s.Withdrawn {
		warnings = append(warnings, fmt.Sprintf("UNFINISHED: %s never finished. They count with their times so far, so the true times are longer.",
			quantity.Plural(s.Unfinished-s.Withdrawn, "job")))
	}
	if s.Rejected > 0 {
		warnings = append(warnings, fmt.Sprintf("REJECTED: %s of %s could never run, and no figure includes them.",
			quantity.Commas(s.Rejected), quantity.Plural(s.Jobs, "job")))
	}
	return warnings
}

func (p *page) sizeTables(s *results.Summary, hasGPUs bool) {
	all := results.SizeClass{Jobs: s.Jobs - s.Rejected - s.Withdrawn - s.Unmeasured, Times: s.Times, Utilization: s.CPUUtilization, Fragmentation: s.Fragmentation}
	if hasGPUs {
		all.Utilization = s.GPUUtilization
	}
	times := [][]string{{"Job size", "jobs", "mean", "median", "p95", "p99", "mean", "median", "p95", "p99"}}
	shares := [][]string{{"Job size", "jobs", "mean", "median", "p95", "p99", "utilisation", "fragmentation"}}
	for _, k := range append([]results.SizeClass{all}, s.BySize...) {
		times = append(times, []string{
			label(k), quantity.Commas(k.Jobs), span(k.MeanWait), span(k.MedianWait), span(k.P95Wait), span(k.P99Wait),
			span(k.MeanJCT), span(k.MedianJCT), span(k.P95JCT), span(k.P99JCT),
		})
		shares = append(shares, []string{
			label(k), quantity.Commas(k.Jobs), number(k.MeanSlowdown), number(k.MedianSlowdown), number(k.P95Slowdown), number(k.P99Slowdown),
			percent(k.Utilization), percent(k.Fragmentation),
		})
	}
	p.table(map[int]string{2: "Wait", 6: "Completion time"}, times)
	p.gap()
	p.table(map[int]string{2: "Slowdown (10 s bound)", 6: "Cluster"}, shares)
}

func label(k results.SizeClass) string {
	switch {
	case k.Unit == "":
		return "all"
	case k.Smallest != k.Largest:
		return fmt.Sprintf("%g-%g %ss", k.Smallest, k.Largest, k.Unit)
	case k.Largest == 1:
		return "1 " + k.Unit
	}
	return fmt.Sprintf("%g %ss", k.Largest, k.Unit)
}

func (p *page) totals(s *results.Summary, hasGPUs bool) {
	p.field("Makespan", "%s", span(s.Makespan))
	used := percent(s.CPUUtilization) + " of CPU time allocated"
	if hasGPUs {
		used = percent(s.GPUUtilization) + " of GPU time allocated"
	}
	if s.ArrivalUtilization.Known() {
		used += "; " + percent(s.ArrivalUtilization) + " while jobs were arriving"
	}
	p.field("Utilisation", "%s", used)
	if s.OfferedLoad.Known() {
		p.field("Load", "%.2f offered; at its peak, the waiting work would fill the cluster for %s", s.OfferedLoad, span(s.PeakBacklog))
	}
	if hasGPUs {
		p.field("Fragmentation", "%s GPUs on average, or %s of those free, were of no use to a typical job", number(s.FragmentedGPUs), percent(s.Fragmentation))
		p.field("Energy", "%s kWh (GPUs only, estimated)", number(s.Energy))
	}
	if len(s.WaitByReason) > 0 {
		p.field("Waiting for", "%s", reasons(s.WaitByReason))
	}
	if s.LossOfCapacity > 0 {
		p.field("Capacity lost", "%s of GPU time was idle while a job waited", percent(s.LossOfCapacity))
	}
	if s.Preemptions > 0 {
		p.field("Queueing", "%s on average, counting the time after a preemption", span(s.MeanQueueing))
	}
	if s.UnfairShare > 0 {
		p.field("Fairness", "%s of jobs ended later than on an equal share of the cluster; the worst took %s times as long", percent(s.UnfairShare), number(s.MaxRho))
	}
	if s.Deadlines > 0 {
		p.field("Deadlines", "%s of %s met", percent(s.DeadlinesMet), quantity.Commas(s.Deadlines))
	}
}

func reasons(waits map[string]results.Figure) string {
	names := slices.Sorted(maps.Keys(waits))
	var total results.Figure
	for _, name := range names {
		total += waits[name]
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(waits[b], waits[a]) })
	for i, name := range names {
		names[i] += " " + percent(waits[name]/total)
	}
	return strings.Join(names, ", ")
}

func span(seconds results.Figure) string { return quantity.Roughly(float64(seconds)) }

func number(f results.Figure) string {
	switch {
	case !f.Known():
		return "-"
	case f >= 100:
		return quantity.Commas(int64(math.Round(float64(f))))
	}
	return fmt.Sprintf("%.1f", f)
}

func percent(share results.Figure) string {
	switch {
	case !share.Known():
		return "-"
	case share > 0 && share < 0.0005:
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
