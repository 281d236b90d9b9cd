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

const mostPeriods = 12

// Explanation returns why a job waited, in plain words.
func Explanation(x *findings.Explanation) string {
	var p page
	p.paragraph("", story(x))
	if x.Wait > 0 {
		p.gap()
		p.paragraph("", "It waited "+because(x.Causes, x.Wait)+".")
		p.periods(x)
	}
	var way []string
	for _, j := range x.Holders {
		way = append(way, fmt.Sprintf("%s ran on %s from %s to %s.", capital(who(j)), j.Nodes, x.Clock.At(j.Start), x.Clock.At(j.End)))
	}
	for _, j := range x.Ahead {
		line := fmt.Sprintf("%s was ahead of it in the queue for %s", capital(who(j)), span(j.Seconds))
		if j.Reserved > 0 {
			line += fmt.Sprintf("; for %s of that, the room was being kept for it", span(j.Reserved))
		}
		way = append(way, line+".")
	}
	p.list("In its way", way)
	var priorities []string
	for i, one := range x.Priorities {
		if i == 0 || one.Value != x.Priorities[i-1].Value {
			priorities = append(priorities, fmt.Sprintf("At %s: %s", x.Clock.At(one.At), priority(one)))
		}
	}
	p.list("Its priority", priorities)
	p.list("Its run", append(running(x), slowed(x)...))
	p.list("Note", x.Notes)
	return p.String()
}

func story(x *findings.Explanation) string {
	text := fmt.Sprintf("%s was submitted at %s", capital(who(findings.Obstacle{JobID: x.JobID, User: x.User, GPUs: x.GPUs, CPUs: x.CPUs})), x.Clock.At(x.Submit))
	switch {
	case x.Refusal != "":
		return text + " and refused: " + x.Refusal + "."
	case !x.Start.Known() && x.End.Known():
		return fmt.Sprintf("%s, and left the queue as %s after %s without starting.", text, x.State, span(x.Wait))
	case !x.Start.Known():
		return fmt.Sprintf("%s, and was still waiting after %s when the run or the log ended.", text, span(x.Wait))
	case x.Wait == 0:
		text += " and did not wait."
	default:
		text += fmt.Sprintf(" and waited %s, until %s.", span(x.Wait), x.Clock.At(x.Start))
	}
	if pass := map[string]string{"main": "The main scheduler", "backfill": "A backfill pass"}[x.StartedBy]; pass != "" {
		text += " " + pass + " started it."
	}
	if x.Plans > 0 {
		text += fmt.Sprintf(" Its start was first planned for %s", x.Clock.At(x.FirstPlannedStart))
		if x.Plans > 1 {
			text += ", and the plan changed " + quantity.Plural(x.Plans-1, "time")
		}
		text += "."
	}
	return text
}

// because tells the causes in words, leaving out those of no weight.
func because(list []findings.Reason, of results.Figure) string {
	var parts []string
	for i, c := range list {
		if i == 0 || c.Seconds >= of/100 {
			parts = append(parts, fmt.Sprintf("%s because %s", span(c.Seconds), cmp.Or(findings.Causes()[c.Reason].Because, c.Reason)))
		}
	}
	return strings.Join(parts, "; ")
}

func (p *page) periods(x *findings.Explanation) {
	var totals []string
	for _, r := range x.Reasons {
		totals = append(totals, r.Reason+" "+span(r.Seconds))
	}
	p.gap()
	p.paragraph("", "In Slurm's words: "+strings.Join(totals, ", ")+".")
	shown, title := x.Periods, "Period by period"
	if len(shown) > mostPeriods {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b findings.Period) int { return cmp.Compare(b.Seconds, a.Seconds) })[:mostPeriods]
		slices.SortFunc(shown, func(a, b findings.Period) int { return cmp.Compare(a.Start, b.Start) })
		title = fmt.Sprintf("The longest %d of its %d periods", mostPeriods, len(x.Periods))
	}
	if len(shown) > 0 {
		p.WriteString("\n" + title + "\n")
	}
	for _, period := range shown {
		p.paragraph(fmt.Sprintf("  %s %9s  ", x.Clock.At(period.Start), span(period.Seconds)), period.Reason+": "+meaning(period))
	}
}

// meaning says in words what a period's reason stood for.
func meaning(period findings.Period) string {
	mostly := findings.Causes()[period.Causes[0].Reason].Because
	if len(period.Causes) > 1 {
		mostly = "mostly, " + mostly
	}
	switch {
	case strings.HasPrefix(period.Reason, "Dependency"):
		return "it depends on " + period.Detail + "."
	case period.Reason == "None":
		return "the scheduler had yet to look at it."
	case period.Reason == "JobArrayTaskLimit":
		return "its array had as many tasks going as it allows."
	case period.Reason == "Reservation":
		return "its own " + period.Detail + " was not on."
	case period.Detail != "" && period.Causes[0].Reason == "Limit":
		return period.Detail + "."
	case period.Detail != "":
		mostly += " (" + period.Detail + ")"
	}
	if period.Reason == "Resources" {
		return "first in line; " + mostly + "."
	} else if period.Behind != "" {
		return "behind job " + period.Behind + "; " + mostly + "."
	}
	return mostly + "."
}

func priority(p findings.Priority) string {
	if order, basic := p.Parts["order"]; basic {
		text := fmt.Sprintf("%d, by order of submission alone (it came as number %d)", p.Value, -order)
		if nice := p.Parts["nice"]; nice != 0 {
			text = strings.Replace(text, " alone", fmt.Sprintf(" and a nice value of %d", -nice), 1)
		}
		return text + "."
	}
	names := slices.SortedFunc(maps.Keys(p.Parts), func(a, b string) int { return cmp.Or(cmp.Compare(p.Parts[b], p.Parts[a]), strings.Compare(a, b)) })
	if len(names) == 0 {
		return fmt.Sprintf("%d, as no factor gave it a point.", p.Value)
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", name, p.Parts[name])
	}
	return fmt.Sprintf("%d, from %s.", p.Value, strings.Join(names, ", "))
}

func running(x *findings.Explanation) (lines []string) {
	if !x.Start.Known() {
		return nil
	}
	for _, stop := range x.Stops {
		if stop.By != "" {
			lines = append(lines, fmt.Sprintf("Job %s preempted it at %s.", stop.By, x.Clock.At(stop.At)))
		} else {
			lines = append(lines, fmt.Sprintf("It was stopped at %s (%s).", x.Clock.At(stop.At), stop.Reason))
		}
	}
	if x.Runs > 1 {
		lines = append(lines, fmt.Sprintf("It started %d times, and waited %s more in between.", x.Runs, span(x.LaterWait)))
	}
	switch {
	case !x.End.Known():
		return append(lines, "It had not ended when the run or the log did. It last ran on "+x.Nodes+".")
	case x.State == "TIMEOUT" && x.Limit.Known():
		return append(lines, fmt.Sprintf("It ran for %s on %s, and was killed for passing its limit of %s.", span(x.Run), x.Nodes, span(x.Limit)))
	}
	return append(lines, fmt.Sprintf("It ran for %s on %s, and ended as %s.", span(x.Run), x.Nodes, x.State))
}
