package show

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

const (
	mostGroups = 10
	// jitter is the seconds by which a real controller lags here and there, which no phase imitates.
	jitter = 10
)

// Assumed returns a warning of the configuration that was assumed, if one was.
func Assumed(configuration string) []string {
	if configuration == "" {
		return nil
	}
	return []string{"ASSUMED: " + configuration + " Pass --cluster slurm.conf for the site's own."}
}

// ValidationWarnings returns what a reader must know before trusting a comparison.
func ValidationWarnings(v *findings.Validation) []string {
	warnings := Assumed(v.Assumed)
	if v.NeverStarted > 0 {
		warnings = append(warnings, fmt.Sprintf("NEVER STARTED: the replay does not start %s that ran in the log, so the configuration does not fit it. "+
			"They count as misses. Of those, %s refused and in neither mean.", quantity.Plural(v.NeverStarted, "job"), are(v.Rejected)))
	}
	return warnings
}

func are(n int) string {
	return cmp.Or(map[int]string{0: "none is", 1: "1 is"}[n], quantity.Commas(n)+" are")
}

// Validation returns a comparison of a replay with its record.
func Validation(e *experiment.Experiment, v *findings.Validation, s *results.Summary) string {
	var p page
	p.heading(e)
	p.field("Compared", "%s of %s", quantity.Commas(v.Jobs), quantity.Plural(s.Jobs, "job"))
	p.paragraphs(ValidationWarnings(v))
	p.gap()
	p.field("Mean wait", "%s recorded, %s simulated%s", span(v.RecordedMeanWait), span(v.SimulatedMeanWait), change(v.MeanWaitError))
	if v.RecordWithinRange != nil {
		p.field("Timer phases", "%s", phases(v))
	}
	p.field("Starts", "%s within 60 s; half are off by at most %s, and nine in ten by at most %s",
		percent(v.ShareWithin60s), span(v.MedianStartError), span(v.P90StartError))
	if v.ShareSameNodes.Known() || v.ShareSameState.Known() {
		p.field("Outcomes", "%s on the same nodes, %s with the same end state", percent(v.ShareSameNodes), percent(v.ShareSameState))
	}
	if v.MovingMeanWindows > 0 {
		p.field("Two-week mean", "the moving mean wait is off by %s on average, over %s", percent(v.MovingMeanError), quantity.Plural(v.MovingMeanWindows, "window"))
	} else {
		p.field("Two-week mean", "off by %s; the log is shorter than two weeks, so this is the error of its one mean", percent(v.MovingMeanError))
	}
	p.distribution(v)
	p.groups("Submitted from", v.OverTime, len(v.OverTime), len(v.Phases) > 1)
	p.groups("Partition", v.ByPartition, mostGroups, len(v.Phases) > 1)
	p.groups("Job size", v.BySize, len(v.BySize), len(v.Phases) > 1)
	p.groups("User", v.ByUser, mostGroups, len(v.Phases) > 1)
	var misses []string
	for _, m := range v.WorstMisses {
		here := "never starts here"
		if m.SimulatedWait.Known() {
			here = span(m.SimulatedWait) + " here"
		}
		misses = append(misses, fmt.Sprintf("Job %s (%s) waited %s, and %s. %s", m.JobID, join(m.User, m.Size, m.Partition), span(m.RecordedWait), here, m.Cause))
	}
	p.list("Worst misses, with their likely causes", misses)
	p.caveats(e, v.Assumptions)
	return p.String()
}

// join lists the words that are not empty.
func join(words ...string) string {
	return strings.Join(strings.FieldsFunc(strings.Join(words, "\x00"), func(r rune) bool { return r == 0 }), ", ")
}

func change(share results.Figure) string {
	if !share.Known() {
		return ""
	}
	return fmt.Sprintf(" (%+.1f%%)", 100*share)
}

func phases(v *findings.Validation) string {
	n := len(v.Phases)
	text := fmt.Sprintf("%d phases give mean waits from %s to %s. ", n, span(v.LowestMeanWait), span(v.HighestMeanWait))
	if *v.RecordWithinRange {
		return text + "The record lies WITHIN that range."
	}
	side, by := "above", v.RecordedMeanWait-v.HighestMeanWait
	if by < 0 {
		side, by = "below", v.LowestMeanWait-v.RecordedMeanWait
	}
	text += fmt.Sprintf("The record lies OUTSIDE that range, %s %s it", span(by), side)
	if by <= jitter {
		return text + ", which is no more than a real controller's jitter."
	}
	return text + fmt.Sprintf(". With a perfect model, chance alone does that about %.0f times in 100, or more, as a real controller also jitters.", 200/float64(n+1))
}

func (p *page) distribution(v *findings.Validation) {
	const longestBar = 24
	bar := func(share results.Figure) string {
		if !share.Known() {
			return ""
		}
		return strings.Repeat("#", int(math.Ceil(float64(share)*longestBar)))
	}
	p.gap()
	p.printf("%-16s%-*s%s\n", "Wait", longestBar+10, "recorded", "simulated")
	from := "under "
	for _, b := range v.Distribution {
		below := strings.Replace(span(b.Below), ".0 ", " ", 1)
		name := from + below
		if !b.Below.Known() {
			name = "longer"
		}
		if from = "to "; b.Recorded+b.Simulated > 0 {
			line := fmt.Sprintf("%-16s%6s %-*s%6s %s", name, percent(b.Recorded), longestBar+3, bar(b.Recorded), percent(b.Simulated), bar(b.Simulated))
			p.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
	rows := [][]string{{"Wait at quantile"}, {"recorded"}, {"simulated"}}
	for _, q := range v.Quantiles {
		rows[0] = append(rows[0], fmt.Sprintf("%.0f%%", 100*q.Share))
		rows[1], rows[2] = append(rows[1], span(q.Recorded)), append(rows[2], span(q.Simulated))
	}
	p.table(nil, rows)
}

// groups shows up to most of them. One alone would repeat the whole.
func (p *page) groups(title string, groups []findings.Group, most int, ranges bool) {
	if len(groups) < 2 {
		return
	}
	rows := [][]string{{title, "jobs", "recorded", "simulated", "lowest", "highest", "within 60 s"}}
	for _, g := range groups[:min(len(groups), most)] {
		rows = append(rows, []string{
			cell(g.Name), quantity.Commas(g.Jobs), span(g.RecordedMeanWait), span(g.SimulatedMeanWait), span(g.LowestMeanWait), span(g.HighestMeanWait), percent(g.ShareWithin60s),
		})
	}
	titles := map[int]string{2: "Mean wait", 4: "Over the phases", 6: "Starts"}
	if !ranges {
		titles = map[int]string{2: "Mean wait", 4: "Starts"}
		for i, row := range rows {
			rows[i] = append(row[:4], row[6])
		}
	}
	p.gap()
	if p.table(titles, rows); len(groups) > most {
		p.printf("and %s more, which --json lists\n", quantity.Commas(len(groups)-most))
	}
}
