package show

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// effects says where the GPUs' time went.
func (p *page) effects(x *results.Effects) {
	if x == nil {
		return
	}
	p.gap()
	line := cmp.Or(strings.Join(x.On, ", "), "none")
	if x.Stretch.Known() {
		line += fmt.Sprintf("; the jobs affected held their nodes for %.1f%% of their recorded time", 100*x.Stretch)
	}
	p.field("Effects", "%s", line)
	if slices.Contains(x.On, "failures") {
		p.field("Failures", "%s, which stopped a job %s", quantity.Commas(x.Failures), quantity.Plural(x.Interruptions, "time"))
	}
	for _, f := range x.StorageFaults {
		if lasts := span(f.End - f.Start); f.Outage != "" {
			p.field("Storage", "OUTAGE for %s: %s", lasts, f.Outage)
		} else {
			p.field("Storage", "degraded for %s, to %.0f%% of its bandwidth and %.0f%% of its file operations", lasts, 100*f.Read, 100*f.Opens)
		}
	}
	h := x.GPUHours
	if !(h.Total > 0) {
		return
	}
	rows := [][]string{{""}, {"GPU-hours"}, {"share"}}
	for _, part := range []struct {
		name  string
		hours results.Figure
	}{
		{"computing", h.Computing}, {"input", h.Input}, {"network", h.Network}, {"storage", h.Storage}, {"sharing", h.Sharing},
		{"launch", h.Launch}, {"restarts", h.Restarts}, {"idle", h.Idle},
	} {
		hours := quantity.Commas(int64(math.Round(float64(part.hours))))
		if part.hours < 100 {
			hours = fmt.Sprintf("%.1f", part.hours)
		}
		rows = [][]string{append(rows[0], part.name), append(rows[1], hours), append(rows[2], fmt.Sprintf("%.1f%%", 100*part.hours/h.Total))}
	}
	p.table(nil, rows)
}

// slowed says in words where a job's time went beyond its recorded time.
func slowed(x *findings.Explanation) (lines []string) {
	if len(x.Spent) == 0 {
		return nil
	}
	words := map[string]string{
		"computing": "computing on slower or fewer GPUs", "input": "waiting for input", "network": "exchanging gradients on this placement",
		"storage": "reading and writing", "shared_network": "sharing links with other jobs", "shared_storage": "sharing the storage with other jobs, or waiting out its faults",
		"shared_gpu": "sharing its GPU", "launch": "its launch", "restart": "restarting", "lost": "work that it had to do again",
	}
	if x.Kind == "task" {
		words["input"], words["storage"] = "waiting for copies and for its other GPUs", "reading its data set"
	}
	var parts, extras []string
	for _, s := range x.Spent {
		if s.Seconds >= x.Run/1000 {
			parts = append(parts, strings.ReplaceAll(s.Cause, "_", " ")+" "+span(s.Seconds))
		}
	}
	for _, s := range slices.SortedStableFunc(slices.Values(x.Spent), func(a, b findings.Spent) int { return cmp.Compare(b.Seconds-b.Best, a.Seconds-a.Best) }) {
		if extra := s.Seconds - s.Best; extra >= max(x.Run/1000, 0.5) {
			extras = append(extras, span(extra)+" to "+cmp.Or(words[s.Cause], s.Cause))
		}
	}
	line := fmt.Sprintf("Its recorded time is %s", span(x.Recorded))
	var best results.Figure
	for _, s := range x.Spent {
		best += s.Best
	}
	if math.Abs(float64(best-x.Recorded)) > 1 {
		line += fmt.Sprintf(" on another cluster. Here %s would take %s on its best placement with nothing else running", x.Model, span(best))
	} else if basis, known := map[string]string{
		"model":   ", taken as that of " + x.Model + " on its best placement with nothing else running",
		"profile": ", that of the profile " + x.Model + " on its paper's GPUs at the size that the job asked for",
		"task":    ", taken as that of an even split on its best placement, with " + cmp.Or(x.Model, "its data") + " cached",
	}[x.Kind]; known {
		line += basis
	}
	if gain := best - x.Run; x.State == "COMPLETED" && gain >= max(x.Run/1000, 0.5) {
		line += ". It ended " + span(gain) + " sooner, through " + cmp.Or(map[string]string{
			"profile": "more or faster GPUs, or a better batch", "task": "its balancer or more GPUs",
		}[x.Kind], "more GPUs")
	}
	if len(extras) > 0 && x.State == "COMPLETED" && x.Run < best {
		line += ". On the way it lost " + strings.Join(extras, "; ")
	} else if len(extras) > 0 {
		line += ". Beyond that it lost " + strings.Join(extras, "; ")
	}
	return []string{line + ".", "Its time went to: " + strings.Join(parts, ", ") + "."}
}
