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

	submits := c.scratch()[:0]
	for i := range c.samples {
		submits = append(submits, c.samples[i].submit)
	}
	for _, other := range f.others {
		submits = append(submits, other.from)
	}
	bySubmit = order(submits)

	// Presence is the number of jobs present, summed over the seconds so far. It takes the place of each submit time.
	var presence, present, last, sum, most, unfair float64
	coming, byEnd := bySubmit, c.orderOfEnds()
	for i := range submits {
		if byEnd != nil {
			i = int(byEnd[i])
		}
		end := c.end(i)
		for ; len(coming) > 0 && submits[coming[0]] <= end; coming = coming[1:] {
			t := submits[coming[0]]
			presence += present * (t - last)
			submits[coming[0]], last, present = presence, t, present+1
		}
		if presence, last, present = presence+present*(end-last), end, present-1; i >= len(c.samples) {
			continue
		}
		rho := c.rho(&c.samples[i], presence-submits[i])
		if sum, most = sum+rho, max(most, rho); rho > 1+1e-6 {
			unfair++
		}
	}
	if s.MeanRho, s.MaxRho, s.UnfairShare = results.Figure(sum/jobs), results.Figure(most), results.Figure(unfair/jobs); jobs == 0 {
		s.MaxRho = results.Figure(math.NaN())
	}
	return bySubmit
}

// rho returns the finish-time fairness of a job, given the presence during its life.
func (c *Collector) rho(j *sample, presence float64) float64 {
	has, jct := float64(c.has.GPUs), j.values[1]
	if j.class >= classesOfUnit {
		has = float64(c.has.CPUs)
	}
	rho := jct / max(j.run, 1e-9)
	if crowd := float64(j.size) * presence; crowd > has*jct && has > 0 {
		rho *= has * jct / crowd
	}
	return rho
}

// end returns that of a sample, or beyond those of one of the others.
func (c *Collector) end(i int) float64 {
	if i < len(c.samples) {
		return c.samples[i].submit + c.samples[i].values[1]
	}
	return c.fairness.others[i-len(c.samples)].to
}

// orderOfEnds returns nil if they are in order already, as they usually are.
func (c *Collector) orderOfEnds() []int32 {
	n, sorted := len(c.scratch()), true
	for i := 1; i < n && sorted; i++ {
		sorted = c.end(i-1) <= c.end(i)
	}
	if sorted {
		return nil
	}
	ends := make([]float64, n)
	for i := range ends {
		ends[i] = c.end(i)
	}
	return order(ends)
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
