package show

import (
	"cmp"
	"fmt"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/quantity"
)

// causes holds, for each of the engine's reasons, its name in a table, the words for it that follow "because", and what would help.
var causes = map[string]struct{ title, because, remedy string }{
	"Resources":          {"too few GPUs or CPUs", "too little was free", "more hardware, or less work"},
	"CPUsOrMemory":       {"CPUs or memory", "enough GPUs were free, but not the CPUs or memory to go with them", "smaller CPU or memory requests and defaults"},
	"Fragmentation":      {"fragmentation", "enough was free in all, but scattered over the nodes", "packing small jobs, or a partition for them"},
	"Priority":           {"priority", "it would have fitted, but other jobs came first", "backfill, or a higher bf_max_job_test"},
	"Reservation":        {"backfill reservations", "it would have fitted, but would have delayed a job ahead of it", "tighter time limits"},
	"AdvanceReservation": {"advance reservations", "it would have fitted, but would have run into an advance reservation", "fewer or smaller reservations"},
	"SchedulerCycle":     {"scheduler's cycle", "it would have fitted, and the scheduler had yet to look", "a shorter bf_interval"},
	"Limit":              {"limits", "a limit held it back", "higher QOS, account or partition limits"},
	"Dependency":         {"dependencies", "a job that it depends on was not done", "the users' own choice"},
	"BeginTime":          {"holds, begin times", "it was held, or not to begin yet", "the users' own choice"},
	"BeforeRun":          {"before the replay", "the replay had not begun", "not simulated"},
}

// Waiting returns a run's waiting by cause.
func Waiting(w *results.Waiting) string {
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
		c := causes[r.Reason]
		p.printf(layout, cmp.Or(c.title, cell(r.Reason)), span(r.Seconds), percent(r.Seconds/w.Wait), c.remedy)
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

func verdict(w *results.Waiting) string {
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

func who(j results.Obstacle) string {
	return fmt.Sprintf("job %s (%s)", j.JobID, join(j.User, jobSize(j.GPUs, j.CPUs)))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
