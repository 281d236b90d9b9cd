package validate

import (
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/sim"
)

const (
	// near is how close a start must be, in seconds. Slurm's own timers move one by up to that.
	near = 60
	// movingDays is the width of the moving mean.
	movingDays = 14
)

// Figures compares, once all replays have ended.
func (l *Log) Figures(clock findings.Clock) *findings.Validation {
	all := make([]int, len(l.jobs))
	for i := range all {
		all[i] = i
	}
	whole := l.group("", all)
	v := &findings.Validation{
		Jobs: len(all), RecordedMeanWait: whole.RecordedMeanWait, SimulatedMeanWait: whole.SimulatedMeanWait, ShareWithin60s: whole.ShareWithin60s,
		LowestMeanWait: whole.LowestMeanWait, HighestMeanWait: whole.HighestMeanWait, MeanWaitError: whole.SimulatedMeanWait/whole.RecordedMeanWait - 1,
	}
	for _, r := range l.replays {
		errors := l.errors(r)
		mean, within := l.score(r, all)
		v.Phases = append(v.Phases, findings.Phase{Seed: r.seed, MeanWait: mean, MedianStartError: quantile(errors, 0.5), ShareWithin60s: within})
		if r.first {
			v.MedianStartError, v.P90StartError = quantile(errors, 0.5), quantile(errors, 0.9)
		}
	}
	if len(l.replays) > 1 {
		v.RecordWithinRange = new(v.LowestMeanWait <= v.RecordedMeanWait && v.RecordedMeanWait <= v.HighestMeanWait)
	}
	l.countAgreement(v)
	l.distribute(v)
	v.MovingMeanError, v.MovingMeanWindows = l.movingMeanError()
	v.OverTime, v.ByPartition, v.BySize, v.ByUser = l.overTime(clock), l.byPartition(), l.bySize(), l.byUser()
	v.WorstMisses = l.worst(clock)
	return v
}

// counts reports whether job i is in the means. One that can never run has no wait to set against the record.
func (l *Log) counts(i int) bool { return l.jobs[i].simulated.state != sim.Rejected }

// miss returns by how many seconds r's start of job i is off.
func (l *Log) miss(r *Replay, i int) float64 {
	if !r.started[i] {
		return math.Inf(1)
	}
	return math.Abs(r.waits[i] - l.jobs[i].wait())
}

func (l *Log) errors(r *Replay) []float64 {
	errors := make([]float64, len(l.jobs))
	for i := range errors {
		errors[i] = l.miss(r, i)
	}
	slices.Sort(errors)
	return errors
}

// score returns r's mean wait over some jobs, and the share of them that it started near their record.
func (l *Log) score(r *Replay, jobs []int) (mean, within results.Figure) {
	var counted results.Figure
	for _, i := range jobs {
		if l.counts(i) {
			mean, counted = mean+results.Figure(r.waits[i]), counted+1
		}
		if l.miss(r, i) <= near {
			within++
		}
	}
	return mean / counted, within / results.Figure(len(jobs))
}

func (l *Log) group(name string, jobs []int) findings.Group {
	g, counted := findings.Group{Name: name, Jobs: len(jobs)}, 0
	for _, i := range jobs {
		if l.counts(i) {
			g.RecordedMeanWait, counted = g.RecordedMeanWait+results.Figure(l.jobs[i].wait()), counted+1
		}
	}
	g.RecordedMeanWait /= results.Figure(counted)
	g.SimulatedMeanWait, g.ShareWithin60s = l.score(l.replays[0], jobs)
	g.LowestMeanWait, g.HighestMeanWait = g.SimulatedMeanWait, g.SimulatedMeanWait
	for _, r := range l.replays[1:] {
		mean, _ := l.score(r, jobs)
		g.LowestMeanWait, g.HighestMeanWait = min(g.LowestMeanWait, mean), max(g.HighestMeanWait, mean)
	}
	return g
}

func (l *Log) countAgreement(v *findings.Validation) {
	var withNodes, withState results.Figure
	for i := range l.jobs {
		j := &l.jobs[i]
		if !l.replays[0].started[i] {
			v.NeverStarted++
		}
		if !l.counts(i) {
			v.Rejected++
		}
		if j.nodes != "" {
			if withNodes++; j.sameNodes() {
				v.ShareSameNodes++
			}
		}
		if j.state != "" {
			if withState++; j.state == j.simulated.state.String() {
				v.ShareSameState++
			}
		}
	}
	v.ShareSameNodes, v.ShareSameState = v.ShareSameNodes/withNodes, v.ShareSameState/withState
}

func (l *Log) distribute(v *findings.Validation) {
	var recorded, simulated []float64
	for i := range l.jobs {
		if l.counts(i) {
			recorded, simulated = append(recorded, l.jobs[i].wait()), append(simulated, l.replays[0].waits[i])
		}
	}
	slices.Sort(recorded)
	slices.Sort(simulated)
	for _, q := range []float64{0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1} {
		v.Quantiles = append(v.Quantiles, findings.Quantile{Share: results.Figure(q), Recorded: quantile(recorded, q), Simulated: quantile(simulated, q)})
	}
	share := func(waits []float64, from, below float64) results.Figure {
		first, _ := slices.BinarySearch(waits, from)
		beyond, _ := slices.BinarySearch(waits, below)
		return results.Figure(beyond-first) / results.Figure(len(waits))
	}
	from := math.Inf(-1)
	for _, below := range []float64{60, 600, 3600, 6 * 3600, 24 * 3600, 7 * 24 * 3600, math.Inf(1)} {
		v.Distribution = append(v.Distribution, findings.Bin{Below: results.Figure(below), Recorded: share(recorded, from, below), Simulated: share(simulated, from, below)})
		from = below
	}
}

// quantile interpolates in sorted values, as the summary's quantiles do.
func quantile(sorted []float64, q float64) results.Figure {
	if len(sorted) == 0 {
		return results.Figure(math.NaN())
	}
	rank, fraction := math.Modf(q * float64(len(sorted)-1))
	value := sorted[int(rank)]
	if fraction > 0 {
		value += float64(fraction * (sorted[int(rank)+1] - value))
	}
	return results.Figure(value)
}

// movingMeanError moves a window over the submissions a day at a time. Windows in which nobody waited have no relative error.
func (l *Log) movingMeanError() (results.Figure, int) {
	first := l.jobs[0].submit
	days := make([][2]float64, l.jobs[len(l.jobs)-1].submit.Sub(first)/quantity.Day+1)
	for i := range l.jobs {
		if day := &days[l.jobs[i].submit.Sub(first)/quantity.Day]; l.counts(i) {
			day[0], day[1] = day[0]+l.jobs[i].wait(), day[1]+l.replays[0].waits[i]
		}
	}
	width, sum, windows := min(movingDays, len(days)), 0.0, 0
	for from := 0; from+width <= len(days); from++ {
		var recorded, simulated float64
		for _, day := range days[from : from+width] {
			recorded, simulated = recorded+day[0], simulated+day[1]
		}
		if recorded > 0 {
			sum, windows = sum+math.Abs(simulated/recorded-1), windows+1
		}
	}
	mean := results.Figure(sum / float64(windows))
	if width < movingDays {
		windows = 0
	}
	return mean, windows
}

// stepFor returns a round length of time that cuts span into a dozen pieces at most.
func stepFor(span time.Duration) time.Duration {
	const most, day = 12, quantity.Day
	for _, step := range []time.Duration{10 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 3 * day} {
		if span < most*step {
			return step
		}
	}
	return (span/(most*7*day) + 1) * 7 * day
}
