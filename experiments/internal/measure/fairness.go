package measure

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// fairness holds what finish-time fairness, queueing time and deadlines need beside the samples.
type fairness struct {
	// others are the jobs that are not measured, but crowd those that are.
	others                  []stretch
	queueing, sinceEligible float64
	deadlines, met          int
}

// since returns t in seconds of the measured window, which keeps more digits than the clock's.
func (c *Collector) since(t models.Time) float64 { return seconds(t.Sub(c.from)) }

// addDeadline counts any job, since one that was rejected or withdrawn has missed its deadline too.
func (c *Collector) addDeadline(o *sim.Outcome) {
	if t := o.Job.Training; t != nil && t.Deadline != 0 && !c.unmeasured(o) {
		if c.fairness.deadlines++; o.State == sim.Completed && o.End <= t.Deadline {
			c.fairness.met++
		}
	}
}

func (c *Collector) unmeasured(o *sim.Outcome) bool {
	return o.Job.Submit < c.warm || o.Job.Fate != nil && o.Job.Fate.Past != nil
}

// summariseFairness also returns the order by submission of the samples and the others, as one list.
func (c *Collector) summariseFairness(s *results.Summary) (bySubmit []int32) {
	f, jobs := &c.fairness, float64(len(c.samples))
	s.MeanQueueing, s.MeanWaitFromEligible = results.Figure(f.queueing/jobs), results.Figure(f.sinceEligible/jobs)
	s.Deadlines, s.DeadlinesMet = f.deadlines, results.Figure(float64(f.met)/float64(f.deadlines))

	submits, ends := c.scratch()[:0], make([]float64, 0, len(c.scratch()))
	for i := range c.samples {
		submits, ends = append(submits, c.samples[i].submit), append(ends, c.samples[i].submit+c.samples[i].values[1])
	}
	for _, other := range f.others {
		submits, ends = append(submits, other.from), append(ends, other.to)
	}
	bySubmit = order(submits)
	toPresence(submits, ends, bySubmit, order(ends))

	var sum, most, unfair float64
	for i := range c.samples {
		j := &c.samples[i]
		has, jct := float64(c.has.GPUs), j.values[1]
		if j.class >= classesOfUnit {
			has = float64(c.has.CPUs)
		}
		// The job's size times the mean number of jobs, over the cluster, is crowd/jct.
		rho := jct / max(j.run, 1e-9)
		if crowd := float64(j.size) * (ends[i] - submits[i]); crowd > has*jct && has > 0 {
			rho *= has * jct / crowd
		}
		if sum, most = sum+rho, max(most, rho); rho > 1+1e-6 {
			unfair++
		}
	}
	if s.MeanRho, s.MaxRho, s.UnfairShare = results.Figure(sum/jobs), results.Figure(most), results.Figure(unfair/jobs); jobs == 0 {
		s.MaxRho = results.Figure(math.NaN())
	}
	return bySubmit
}

// toPresence replaces each time by the number of jobs present, summed over the seconds until then.
func toPresence(submits, ends []float64, bySubmit, byEnd []int32) {
	var sum, present, last float64
	for _, e := range byEnd {
		for ; len(bySubmit) > 0 && submits[bySubmit[0]] <= ends[e]; bySubmit = bySubmit[1:] {
			t := submits[bySubmit[0]]
			sum += present * (t - last)
			submits[bySubmit[0]], last, present = sum, t, present+1
		}
		sum += present * (ends[e] - last)
		ends[e], last, present = sum, ends[e], present-1
	}
}

// order returns the indexes of times in rising order. Times are spread out, so buckets do it in linear time.
func order(times []float64) []int32 {
	indexes := make([]int32, len(times))
	first, last, sorted := math.Inf(1), math.Inf(-1), true
	for i, t := range times {
		if indexes[i] = int32(i); t >= last {
			last = t
		} else {
			sorted = false
		}
		if t < first {
			first = t
		}
	}
	if sorted {
		return indexes
	}
	scale, next := float64(len(times)-1)/(last-first), make([]int32, len(times)+1)
	for _, t := range times {
		next[int((t-first)*scale)+1]++
	}
	for i := range times {
		next[i+1] += next[i]
	}
	for i, t := range times {
		bucket := &next[int((t-first)*scale)]
		indexes[*bucket] = int32(i)
		*bucket++
	}
	from := int32(0)
	for _, to := range next[:len(times)] {
		if to-from > 32 {
			slices.SortFunc(indexes[from:to], func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), int(a-b)) })
		}
		from = to
	}
	for i := 1; i < len(indexes); i++ {
		index, at := indexes[i], i
		for t := times[index]; at > 0 && times[indexes[at-1]] > t; at-- {
			indexes[at] = indexes[at-1]
		}
		indexes[at] = index
	}
	return indexes
}
