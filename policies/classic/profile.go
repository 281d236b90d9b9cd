package classic

import (
	"slices"
	"sort"
	"time"

	"dryrack.example/dryrack/models"
)

// profile is the planned use of one resource over time, as a step function.
// Use is zero before the first step, and neighbouring steps differ.
type profile []step

type step struct {
	at   models.Time
	used int64
}

// after returns the index of the first step later than t.
func (p profile) after(t models.Time) int {
	return sort.Search(len(p), func(i int) bool { return p[i].at > t })
}

// before returns the use just before step i.
func (p profile) before(i int) int64 {
	if i == 0 {
		return 0
	}
	return p[i-1].used
}

// add changes the use from from until to.
func (p *profile) add(from, to models.Time, amount int64) {
	if amount == 0 || from == to {
		return
	}
	first := p.split(from)
	last := p.split(to)
	for i := first; i < last; i++ {
		(*p)[i].used += amount
	}
	for _, i := range [...]int{last, first} {
		if (*p)[i].used == p.before(i) {
			*p = slices.Delete(*p, i, i+1)
		}
	}
}

func (p *profile) addAll(o profile) {
	for i := 1; i < len(o); i++ {
		p.add(o[i-1].at, o[i].at, o[i-1].used)
	}
}

// split returns the index of the step at t, making one if need be.
func (p *profile) split(t models.Time) int {
	i := p.after(t)
	if i > 0 && (*p)[i-1].at == t {
		return i - 1
	}
	*p = slices.Insert(*p, i, step{t, p.before(i)})
	return i
}

// peak returns the highest use from from until to, and when the last step that has it ends.
// A window that begins before then has a peak at least as high.
func (p profile) peak(from, to models.Time) (peak int64, until models.Time) {
	until = models.Never
	for i := max(p.after(from)-1, 0); i < len(p) && p[i].at < to; i++ {
		if p[i].used >= max(peak, 1) {
			peak, until = p[i].used, p[i+1].at
		}
	}
	return peak, until
}

// stay is how long a job holds its resources, as far as the horizon. What comes after that is not looked at.
type stay struct {
	length  time.Duration
	horizon models.Time
}

func (s stay) end(from models.Time) models.Time { return min(from.Add(s.length), s.horizon) }

// earliest returns the first time from t on at which the use stays within most
// for length. If that is not before bound, it returns some time that is not.
func (p profile) earliest(t models.Time, length stay, most int64, bound models.Time) models.Time {
	if most < 0 {
		return models.Never
	}
	end := length.end(t)
	for i := max(p.after(t)-1, 0); i < len(p) && p[i].at < end && t < bound; i++ {
		if p[i].used > most { // the last step is zero, so there is a next
			t = p[i+1].at
			end = length.end(t)
		}
	}
	return t
}
