package show

import (
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/traces"
)

// Trace returns the description of a trace.
func Trace(name string, t *traces.Info) string {
	var p page
	p.field("Trace", "%s (%s)", name, t.Format)
	records := fmt.Sprintf("%s: %s replayable, %s skipped", quantity.Commas(t.Records), quantity.Commas(t.ReplayableJobs), quantity.Commas(t.SkippedRecords()))
	others := t.Records - t.ReplayableJobs - t.SkippedRecords()
	if t.LeftOut > 0 {
		others = 0
		records += fmt.Sprintf(", %s left out", quantity.Plural(t.LeftOut, "job"))
	} else if others > 0 {
		records += fmt.Sprintf(", %s without a whole run", quantity.Commas(others))
	}
	p.field("Records", "%s", records)
	if others > 0 || t.Jobs != t.ReplayableJobs {
		p.field("Jobs", "%s to simulate; the work and the wait below are those of the replayable runs", quantity.Commas(t.Jobs))
	}
	if t.Jobs > 0 {
		p.traceTotals(t)
	}
	var skips []string
	for _, skip := range t.Skipped {
		skips = append(skips, skip.String())
	}
	p.list("About the input", slices.Concat(t.Changes, skips, t.Notes))
	return p.String()
}

func (p *page) traceTotals(t *traces.Info) {
	p.field("Submitted", "%s", arrivals(t))
	work := func(unit string, seconds, largest float64) {
		if seconds == 0 {
			return
		}
		text := fmt.Sprintf("%s %s-hours; the largest job has %g", number(results.Figure(seconds/3600)), unit, largest)
		if span := t.LastSubmitSeconds - t.FirstSubmitSeconds; span > 0 {
			text += fmt.Sprintf("; a load of 1 on %s %ss", number(results.Figure(seconds/span)), unit)
		}
		p.field(unit+" work", "%s", text)
	}
	work("GPU", t.GPUSeconds, t.LargestJobGPUs)
	work("CPU", t.ProcessorSeconds, t.LargestJobProcessors)
	if t.Modelled {
		p.field("Run times", "not in the trace: modelled from speeds fitted to its paper's measurements")
	}
	p.field("Longest run", "%s", quantity.Roughly(t.LongestRunSeconds))
	p.field("Time limits", "%s without one, %s ran past theirs", quantity.Plural(t.JobsWithoutLimit, "job"), quantity.Commas(t.JobsOverLimit))
	if t.RecordedMeanWait == nil {
		p.field("Recorded wait", "none")
	} else {
		p.field("Recorded wait", "%s on average", quantity.Roughly(*t.RecordedMeanWait))
	}
	if t.Processors > 0 {
		p.field("Machine", "%s, as the trace states", quantity.Plural(t.Processors, "processor"))
	}
}

func arrivals(t *traces.Info) string {
	text := "over " + quantity.Roughly(t.LastSubmitSeconds-t.FirstSubmitSeconds)
	if t.Dated || t.Epoch != 0 {
		text += " from " + time.Unix(t.Epoch+int64(t.FirstSubmitSeconds), 0).UTC().Format("2006-01-02 15:04 UTC")
	}
	return text
}
