package measure

import (
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/sim"
)

// sample is one job's wait and completion time. Exact quantiles need them all.
type sample struct {
	values [2]float64
	// submit is in seconds of the window, and size in thousandths of the class's unit.
	submit, run float64
	size        float32
	class       uint8
	reason      sim.Reason
}

// value returns the wait, the completion time or the slowdown.
func (s *sample) value(kind int) float64 {
	if kind < len(s.values) {
		return s.values[kind]
	}
	return max(1, s.values[1]/max(s.run, slowdownFloor))
}

// times returns the distributions over all jobs, and over each size class.
func (c *Collector) times() (overall results.Times, ofClass [sizeClasses]results.Times) {
	var all [3]spread
	var each [sizeClasses][3]spread
	values := c.scratch()[:len(c.samples)]
	for kind := range all {
		var next [sizeClasses + 1]int // where each class's values go, so that they lie together
		for k := range c.classes {
			next[k+1] = next[k] + c.classes[k].jobs
		}
		for i := range c.samples {
			s := &c.samples[i]
			values[next[s.class]] = s.value(kind)
			next[s.class]++
		}
		for k := range c.classes {
			each[k][kind] = spreadOf(values[next[k]-c.classes[k].jobs : next[k]])
		}
		all[kind] = spreadOf(values)
	}
	for k := range ofClass {
		ofClass[k] = timesOf(each[k])
	}
	return timesOf(all), ofClass
}

func timesOf(spreads [3]spread) results.Times {
	w, j, s := spreads[0], spreads[1], spreads[2]
	return results.Times{
		MeanWait: w.mean, MedianWait: w.median, P95Wait: w.p95, P99Wait: w.p99, MaxWait: w.most,
		MeanJCT: j.mean, MedianJCT: j.median, P95JCT: j.p95, P99JCT: j.p99,
		MeanSlowdown: s.mean, MedianSlowdown: s.median, P95Slowdown: s.p95, P99Slowdown: s.p99,
	}
}

// scratch has room for a number for each job. Summary's steps share it, since fresh memory costs as much as their work.
func (c *Collector) scratch() []float64 {
	if c.spare == nil {
		c.spare = make([]float64, len(c.samples)+len(c.fairness.others))
	}
	return c.spare
}
