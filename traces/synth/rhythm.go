package synth

import (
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
