package measure

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/sim"
)

// stretch is a time in which a job waited, mostly for that reason.
type stretch struct {
	from, to float64
	reason   sim.Reason
}

// loss follows the idle GPUs, and the waits that a sample's submission and start do not describe.
type loss struct {
	// idle has the GPU-seconds that were idle until each time at which their number changed. Beyond mostMarks, only
	// every stride-th is kept.
	idle            []mark
	latest          mark
	gpus            float64
	stride, skipped int
	waits           []stretch
	mergeAt         int
}

type mark struct{ at, sum float64 }

const mostMarks = 1 << 18

// notPlain is the reason of a sample whose waits are in loss.waits.
const notPlain = math.MaxUint8

func (l *loss) change(now, gpus float64) {
	if now > l.latest.at {
		l.latest = mark{now, l.latest.sum + l.gpus*(now-l.latest.at)}
		if l.skipped++; l.skipped > l.stride {
			l.keep()
		}
	}
	l.gpus = gpus
}

func (l *loss) keep() {
	if l.idle, l.skipped = append(l.idle, l.latest), 0; len(l.idle) < mostMarks {
		return
	}
	for i := range mostMarks / 2 {
		l.idle[i] = l.idle[2*i+1]
	}
	l.idle, l.stride = l.idle[:mostMarks/2], 2*l.stride+1
}

// addWaits returns the main reason for the waits of a job that simply waited and ran, or else notPlain,
// and for how long the job was held. A hold is taken to come before any other wait.
func (c *Collector) addWaits(o *sim.Outcome, plain bool) (main sim.Reason, held float64) {
	var most sim.Wait
	for _, w := range o.Waits {
		if w.Reason > sim.Limit {
			held += seconds(w.Time)
		} else if w.Time > most.Time {
			most = w
		}
	}
	if most.Time == 0 || c.has.GPUs == 0 {
		return notPlain, held
	}
	if plain && held == 0 && len(o.Periods) == 1 {
		return most.Reason, 0
	}
	from, skip := c.since(o.Job.Submit), held
	wait := func(to float64) {
		if to-from > skip {
			c.loss.waits = append(c.loss.waits, stretch{from + skip, to, most.Reason})
		}
		skip = max(0, skip-max(to-from, 0))
	}
	for _, p := range o.Periods {
		wait(c.since(p.Start))
		from = c.since(p.End)
	}
	if wait(c.since(o.End)); len(c.loss.waits) > c.loss.mergeAt {
		c.loss.merge()
	}
	return notPlain, held
}

// cover adds to a list without overlaps what of s lies beyond it. s must not begin before any that was added.
func cover(list []stretch, s stretch) []stretch {
	if last := len(list) - 1; last >= 0 && s.from <= list[last].to {
		if s.to <= list[last].to {
			return list
		}
		if s.from = list[last].to; s.reason == list[last].reason {
			list[last].to = s.to
			return list
		}
	}
	return append(list, s)
}

func (l *loss) merge() {
	slices.SortFunc(l.waits, func(a, b stretch) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.reason, b.reason))
	})
	merged := l.waits[:0]
	for _, s := range l.waits {
		merged = cover(merged, s)
	}
	l.waits, l.mergeAt = merged, 2*len(merged)+1<<12
}

func (c *Collector) summariseLoss(s *results.Summary, bySubmit []int32, makespan float64) {
	l := &c.loss
	if s.LossOfCapacity, s.LossByReason = results.Figure(math.NaN()), map[string]results.Figure{}; c.has.GPUs == 0 || makespan == 0 {
		return
	}
	var plain []stretch
	for _, i := range bySubmit {
		if int(i) < len(c.samples) && c.samples[i].reason != notPlain {
			j := &c.samples[i]
			plain = cover(plain, stretch{j.submit, j.submit + j.values[0], j.reason})
		}
	}
	if len(l.waits) == 0 {
		l.waits = plain
	} else {
		l.waits = append(l.waits, plain...)
		l.merge()
	}
	l.change(c.since(c.last)+1, 0)
	l.idle = append(l.idle, l.latest)
	marks, before := l.idle, mark{}
	until := func(t float64) float64 {
		for t = max(t, 0); len(marks) > 1 && marks[0].at < t; {
			before, marks = marks[0], marks[1:]
		}
		return before.sum + (marks[0].sum-before.sum)*(t-before.at)/max(marks[0].at-before.at, 1e-9)
	}
	var lost [sim.Limit + 1]float64
	for _, w := range l.waits {
		from := until(w.from)
		lost[w.reason] += until(w.to) - from
	}
	s.LossOfCapacity = 0
	for reason, idle := range lost {
		if share := results.Figure(idle / (float64(c.has.GPUs) * makespan)); share > 1e-12 {
			s.LossOfCapacity, s.LossByReason[sim.Reason(reason).String()] = s.LossOfCapacity+share, share
		}
	}
}
