package device

import (
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// If no iteration has repeated another after patience of them, the last sample stand for the rest.
// Once costly operations have gone by, the last two do.
const patience, sample, costly = 16, 12, 400_000

// mark is the state of a job after a settled iteration that had the cluster to itself.
type mark struct {
	at        models.Time
	changes   int
	simulated int
	where     uint64
	totals    Totals
	busy      []time.Duration
}

// skip counts the iterations that would repeat the last few, up to the next arrival. The last one is always simulated.
func (r *Run) skip() {
	s := r.site
	if len(r.marks) > 0 && r.marks[0].changes != s.changes {
		r.marks = r.marks[:0]
	}
	if !r.settled || s.running > 0 || s.freed || len(s.stirredRuns) > s.turn+1 || s.simulated < s.config.InFull {
		r.marks = r.marks[:0]
		return
	}
	now := mark{s.now, s.changes, s.simulated, r.where(), s.totals, make([]time.Duration, len(r.holds))}
	for i := range r.holds {
		now.busy[i] = r.holds[i].gpu.busy
	}
	since := slices.IndexFunc(r.marks, func(m mark) bool { return m.where == now.where })
	exact := since >= 0
	switch {
	case exact:
	case len(r.marks) == patience:
		since = patience - sample
	case len(r.marks) >= 2 && s.simulated-r.marks[0].simulated > costly:
		since = len(r.marks) - 2
	default:
		r.marks = append(r.marks, now)
		return
	}
	then, period := r.marks[since], len(r.marks)-since
	r.marks = r.marks[:0]
	lasted, times := now.at-then.at, int64((r.job.Iterations-r.iteration-1)/period)
	if room := int64((s.wakeUps.Next() - 1 - s.now) / lasted); room < times && s.wakeUps.Next() == models.Never {
		panic(overrun{errTooLong})
	} else if times = min(times, room); times <= 0 {
		return
	}
	repeat(&s.totals.HostToGPU, then.totals.HostToGPU, times)
	repeat(&s.totals.GPUToHost, then.totals.GPUToHost, times)
	repeat(&s.totals.Network, then.totals.Network, times)
	for i := range r.holds {
		repeat(&r.holds[i].gpu.busy, then.busy[i], times)
	}
	skipped := int(times) * period
	if r.iteration += skipped; exact {
		r.outcome.Repeated += skipped
	} else {
		r.outcome.Estimated += skipped
	}
	r.phase = skipping
	s.wakeUps.Set(&r.timer, s.now+lasted*models.Time(times))
}

// repeat adds to total, so many times, what it has gained since it was then. It stops at the largest number.
func repeat[T ~int64](total *T, then T, times int64) {
	if gain := *total - then; gain > (math.MaxInt64-*total)/T(times) {
		*total = math.MaxInt64
	} else {
		*total += gain * T(times)
	}
}

// where hashes where the pieces are and what is reserved, with FNV-1a's constants.
func (r *Run) where() uint64 {
	h := uint64(14695981039346656037)
	add := func(n uint64) { h = (h ^ n ^ h>>32) * 1099511628211 }
	for _, p := range r.pieces {
		add(uint64(p.holder+1) | uint64(p.keeper+1)<<20 | uint64(p.host+1)<<40)
	}
	for i := range r.holds {
		add(uint64(r.holds[i].reserved))
	}
	return h
}
