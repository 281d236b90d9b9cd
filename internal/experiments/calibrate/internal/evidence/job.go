package evidence

import (
	"slices"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/models"
)

// working returns the readings from the first sign of a job on the GPU to the last. Utilisation is the sign, or
// memory where that is not reported. Power comes last, as under MIG, where neither may be.
func working(g samples.GPU) []samples.Reading {
	used, power := samples.Median(samples.Column(g.Readings, samples.Used)), samples.Median(samples.Column(g.Readings, samples.Power))
	sign := func(r samples.Reading) bool {
		switch {
		case r.Utilization != nil:
			return *r.Utilization > 0
		case r.Used != nil:
			return *r.Used > used+float64(64*models.MiB)
		}
		return r.Power != nil && *r.Power > 1.2*power
	}
	first, last := slices.IndexFunc(g.Loaded, sign), len(g.Loaded)-1
	if first < 0 {
		return nil
	}
	for !sign(g.Loaded[last]) {
		last--
	}
	return g.Loaded[first : last+1]
}

// mean returns a counter's mean over time, since readings come less often as a job goes on.
func mean(readings []samples.Reading, counter func(samples.Reading) *float64) []float64 {
	readings = slices.DeleteFunc(slices.Clone(readings), func(r samples.Reading) bool { return counter(r) == nil })
	if len(readings) < 2 || readings[len(readings)-1].At <= readings[0].At {
		return samples.Column(readings, counter)
	}
	area := 0.0
	for i, r := range readings[1:] {
		area += (*counter(r) + *counter(readings[i])) / 2 * (r.At - readings[i].At)
	}
	return []float64{area / (readings[len(readings)-1].At - readings[0].At)}
}

// meanPower prefers the energy counter, since the power sensor of some GPUs covers only a quarter of the time.
// The counter moves in steps of up to a tenth of a second, so it needs a while.
func meanPower(readings []samples.Reading) (watts []float64, how string) {
	first, last := readings[0], readings[len(readings)-1]
	if first.Energy != nil && last.Energy != nil && *last.Energy > *first.Energy && last.At-first.At >= 2 {
		return []float64{(*last.Energy - *first.Energy) / (last.At - first.At)}, "the energy counter"
	}
	return mean(readings, samples.Power), "the power readings"
}

func (e *Evidence) addJob(f *samples.File, products map[int]Product) {
	job := Job{Source: "the job's output"}
	var utilization, power, seconds []float64
	var how string
	for _, g := range f.GPUs {
		readings := working(g)
		if len(readings) == 0 {
			continue
		}
		if job.GPUs++; job.GPUs > 1 && products[g.Index] != job.Of {
			e.Notef("The job used GPUs of several types. Its speed is put down to the %s.", job.Of.Name)
		} else {
			job.Of = products[g.Index]
		}
		var watts []float64
		watts, how = meanPower(readings)
		power, utilization = append(power, watts...), append(utilization, mean(readings, samples.Utilization)...)
		seconds = append(seconds, readings[len(readings)-1].At-readings[0].At)
		if used := samples.Column(g.Loaded, samples.Used); len(used) > 0 {
			job.Memory = max(job.Memory, slices.Max(used)-samples.Median(samples.Column(g.Readings, samples.Used)))
		}
		e.noteSlowdowns(g.Index, readings)
	}
	if job.GPUs == 0 {
		e.Notef("No GPU was seen to work during the job's %.1f s.", f.Job.Seconds)
		return
	}
	add := func(what, unit string, values ...float64) {
		if len(values) > 0 && values[0] > 0 {
			job.Readings = append(job.Readings, Finding{Part: GPU, Of: job.Of, What: what, Unit: unit, Kind: models.Measured, Source: "NVML"}.With(values...))
		}
	}
	for i := range utilization {
		utilization[i] /= 100
	}
	add("time at work", Seconds, seconds...)
	add("utilisation", Share, utilization...)
	add("peak memory on one GPU", Bytes, job.Memory)
	add("mean power, by "+how, Watts, power...)
	if samples.Median(seconds) < 10 {
		e.Notef("The job worked for under 10 s, so its power and utilisation are rough.")
	}
	if !job.Of.Slice && samples.Median(utilization) >= 0.8 { // a real job says more of training than a probe does
		e.Add(Finding{Part: GPU, Of: job.Of, Key: "busy_power", Unit: Watts, Kind: models.Measured, Source: how + " during a job", Rank: 2}, power...)
	}
	job.Rates, job.Steps = steady(f.Job.Speeds)
	e.Jobs = append(e.Jobs, job)
}

// steady picks the speeds that say most: closing totals, or else samples, or else steps. Of those that are printed
// along the way, the first third are warm-up.
func steady(speeds []samples.Speed) (rates []float64, steps bool) {
	for _, want := range []samples.Speed{{Total: true}, {}, {Steps: true}} {
		for _, s := range speeds {
			if s.Total == want.Total && s.Steps == want.Steps && s.Rate > 0 {
				rates = append(rates, s.Rate)
			}
		}
		if len(rates) > 0 && want.Total {
			return rates, false
		} else if len(rates) > 0 {
			return rates[(len(rates)+1)/3:], want.Steps
		}
	}
	return nil, false
}
