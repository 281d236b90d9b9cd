package show

import (
	"cmp"
	"fmt"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// Waiting returns a run's waiting by cause.
func Waiting(w *findings.Waiting) string {
	var p page
	if w.Wait == 0 {
		p.paragraph("", fmt.Sprintf("None of the %s waited.", quantity.Plural(w.Jobs, "job")))
		return p.String()
	}
	p.paragraph("", fmt.Sprintf("%s waited %s in all, or %s each.", quantity.Plural(w.Jobs, "job"), span(w.Wait), span(w.Wait/results.Figure(w.Jobs))))
	p.gap()
	const layout = "%-23s%9s%8s  %s\n"
	p.printf(layout, "Cause", "waited", "share", "what would help")
	for _, r := range w.Reasons {
		c := findings.Causes()[r.Reason]
		p.printf(layout, cmp.Or(c.Name, cell(r.Reason)), span(r.Seconds), percent(r.Seconds/w.Wait), c.Remedy)
	}
	p.gap()
	p.paragraph("", verdict(w))
	var longest []string
	for _, j := range w.Longest {
		longest = append(longest, fmt.Sprintf("%s waited %s.", capital(who(j)), span(j.Seconds)))
	}
	p.list("The longest waits (name a job to have its own explained)", longest)
	return p.String()
}

func verdict(w *findings.Waiting) string {
	text := fmt.Sprintf("For %s of the waiting too little was free, and for %s something else stood in the way. ", percent(w.Hardware), percent(w.Tuning))
	if w.Utilization.Known() {
		text += fmt.Sprintf("While jobs arrived, %s of the cluster was allocated, at an offered load of %.2f. ", percent(w.Utilization), w.OfferedLoad)
	}
	switch {
	case w.Neither > w.Hardware+w.Tuning:
		text += "Most waiting is not the cluster's doing, so neither buying nor tuning would remove it."
	case w.Hardware > 2*w.Tuning:
		text += "That points to BUYING: a setting could move this waiting between jobs, but would hardly remove it."
	case w.Hardware > w.Tuning:
		text += "Both count: TUNING may remove part of it, and only BUYING the rest."
	default:
		text += "That points to TUNING before buying."
	}
	return text + " Causes feed each other, so try a change before you rely on it: run again with --set, --policy or --cluster."
}

func who(j findings.Obstacle) string {
	return fmt.Sprintf("job %s (%s)", j.JobID, join(j.User, jobSize(j.GPUs, j.CPUs)))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
