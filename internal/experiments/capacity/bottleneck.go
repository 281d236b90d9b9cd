package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/sim"
)

// bottleneck says what the jobs of the first target that t misses were waiting for.
func (p *planner) bottleneck(t *trial) string {
	if t.Miss != "" && t.lost > 0 {
		return fmt.Sprintf("With %s, %s.", p.describe(t), t.Miss)
	}
	of := t.of[0]
	for i, goal := range slices.Backward(p.targets) {
		if !goal.Met(float64(t.Values[i])) {
			of = t.of[i]
		}
	}
	waits, total := maps.Clone(of.WaitByReason), results.Figure(0)
	delete(waits, sim.BeforeRun.String())
	reasons := slices.Sorted(maps.Keys(waits))
	for _, reason := range reasons {
		total += waits[reason]
	}
	if total == 0 {
		return fmt.Sprintf("With %s, no job waits.", p.describe(t))
	}
	most := slices.MaxFunc(reasons, func(a, b string) int { return cmp.Compare(waits[a], waits[b]) })
	scarce := "GPUs"
	if t.summary.GPUUtilization == 0 {
		scarce = "CPUs or memory"
	}
	return fmt.Sprintf("With %s, %.0f%% of the waiting is %s.", p.describe(t), 100*waits[most]/total, cmp.Or(map[string]string{
		"Resources":          "for " + scarce + ", of which too few are free",
		"CPUsOrMemory":       "for CPUs or memory, beside idle GPUs: nodes with more of those for each GPU would help",
		"Fragmentation":      "for whole nodes, while enough is free in pieces: packing small jobs tighter would help",
		"Priority":           "behind other jobs, while there is room: backfill, or a deeper one, would help",
		"Reservation":        "behind jobs with a reservation, while there is room: tighter time limits would help",
		"AdvanceReservation": "for an advance reservation to pass",
		"SchedulerCycle":     "for the scheduler's next pass, which no node shortens: see bf_interval and batch_sched_delay",
		"Limit":              "for a limit of a QOS, association, partition or array, which no node lifts",
		"Dependency":         "for other jobs to end, which no node shortens unless those wait too",
		"BeginTime":          "for a hold or a begin time, which no node shortens",
	}[most], "for the reason "+most)) + slowedBy(t.summary.Effects)
}

// slowedBy names the part of the hardware that keeps allocated GPUs from computing, if one does so for much of their time.
func slowedBy(x *results.Effects) string {
	if x == nil {
		return ""
	}
	h, cause, most := x.GPUHours, "", results.Figure(0)
	for _, part := range []struct {
		name  string
		hours results.Figure
	}{{"the network", h.Network}, {"the storage", h.Storage}, {"the CPUs that prepare input", h.Input}, {"launches", h.Launch}, {"restarts and lost work", h.Restarts}} {
		if part.hours > most {
			cause, most = part.name, part.hours
		}
	}
	if share := most / (h.Total - h.Idle); share >= 0.05 {
		return fmt.Sprintf(" Of the GPU time that jobs hold, %.0f%% goes to %s.", 100*share, cause)
	}
	return ""
}
