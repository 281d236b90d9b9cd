package synth

import (
	"math"
	"math/bits"
	"sort"
	"time"
)

const (
	hourSeconds = 3600
	weekHours   = 7 * 24
)

// rhythm maps a share of all submissions to a time: busy working hours, quiet nights and weekends.
type rhythm struct {
	// before is the activity from Monday 00:00 up to each hour of the week.
	before [weekHours + 1]int64
	rate   [weekHours]int64
}

func newRhythm() *rhythm {
	byHour := [24]int64{6, 4, 3, 3, 3, 3, 3, 4, 7, 12, 15, 15, 12, 13, 16, 16, 16, 15, 12, 11, 11, 11, 10, 8}
	byDay := [7]int64{10, 11, 11, 11, 10, 5, 5}
	return rhythmOf(byHour, byDay)
}

// fitRhythm finds the rhythm of submit times, which rise and are in seconds from a Monday's midnight, and names it.
// It takes a cycle only from a trace that has two of them.
func fitRhythm(times []float64) (*rhythm, string) {
	var byHour [24]int64
	var byDay [7]int64
	fit := func(rates []int64, slot float64) bool {
		// Each slot's share is shrunk towards an even one by as many jobs, so that a small trace's noise is no rhythm.
		const even, prior = 100, 10
		first, last, n := times[0]/slot, times[len(times)-1]/slot, float64(len(rates))
		counts, enough := make([]float64, len(rates)), last-first >= 2*n
		for _, t := range times {
			counts[int(t/slot)%len(rates)]++
		}
		covered := func(until float64, i int) float64 {
			return math.Floor(until/n) + min(max(math.Mod(until, n)-float64(i), 0), 1)
		}
		for i := range rates {
			if rates[i] = even; enough {
				expected := float64(float64(len(times)) * (covered(last, i) - covered(first, i)) / (last - first))
				rates[i] = max(int64(math.Round(even*(counts[i]+prior)/(expected+prior))), 1)
			}
		}
		return enough
	}
	name := "none"
	if fit(byHour[:], hourSeconds) {
		name = "daily"
	}
	if fit(byDay[:], 24*hourSeconds) {
		name = "daily and weekly"
	}
	return rhythmOf(byHour, byDay), name
}

// activity returns how much of it has passed by that second.
func (r *rhythm) activity(second float64) float64 {
	hours := int64(second / hourSeconds)
	h := hours % weekHours
	return float64(hours/weekHours*r.before[weekHours]+r.before[h]) + float64((second-float64(hours*hourSeconds))*float64(r.rate[h]))
}

func rhythmOf(byHour [24]int64, byDay [7]int64) *rhythm {
	r := &rhythm{}
	for h := range r.rate {
		r.rate[h] = byHour[h%24] * byDay[h/24]
		r.before[h+1] = r.before[h] + r.rate[h]*hourSeconds
	}
	return r
}

// timeOf returns the whole second by which part/whole of the activity within span has passed.
func (r *rhythm) timeOf(part, whole int64, span time.Duration) time.Duration {
	week, end := r.before[weekHours], int64(span/time.Second)
	hour := end / hourSeconds % weekHours
	all := end/hourSeconds/weekHours*week + r.before[hour] + end%hourSeconds*r.rate[hour]

	high, low := bits.Mul64(uint64(all), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	weeks, rest := int64(quotient)/week, int64(quotient)%week
	h := sort.Search(weekHours, func(h int) bool { return r.before[h+1] > rest })
	return time.Duration((weeks*weekHours+int64(h))*hourSeconds+(rest-r.before[h])/r.rate[h]) * time.Second
}
