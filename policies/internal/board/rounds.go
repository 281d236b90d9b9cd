package board

import (
	"fmt"
	"math"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Rounds is a Board whose policy ranks all jobs anew at each multiple of Length, when a priority pass follows.
// In between, nobody is preempted, and what is free goes to the best waiting job that fits.
type Rounds[T any] struct {
	Board[T]
	Length time.Duration
	// Crowd is how many waiting jobs add one Length to a round. Ranking them all every time would take quadratic time.
	Crowd int
	// Wanted reports whether a round could change anything, and Plan ranks the domain's jobs for one.
	Wanted func(d *Domain[T]) bool
	Plan   func(d *Domain[T])

	due     []models.Time // by domain; Never if none is
	longest int           // in Lengths
}

// Run does what is due, after Sync.
func (r *Rounds[T]) Run(c *sim.Cluster) {
	now := c.Now()
	for len(r.due) < len(r.domains) {
		r.due = append(r.due, models.Never)
	}
	for _, d := range r.domains {
		if r.due[d.Index] <= now {
			d.Touch()
		}
	}
	for _, d := range r.Changed() {
		due := &r.due[d.Index]
		if *due <= now || *due == models.Never && time.Duration(now)%r.Length == 0 {
			if *due = models.Never; r.Wanted(d) {
				r.round(d)
			}
		}
		// With nothing running, no round could start what Fill did not.
		if d.Fill(); *due == models.Never && len(d.running) > 0 && r.Wanted(d) {
			lengths := 1 + d.waiting/r.Crowd
			r.longest = max(r.longest, lengths)
			*due = now - now%models.Time(r.Length)
			for range lengths {
				*due = due.Add(r.Length)
			}
			if *due > now {
				c.WakeAt(*due)
			}
		}
	}
}

func (r *Rounds[T]) round(d *Domain[T]) {
	d.RerankAll(func() { r.Plan(d) })
	for _, e := range d.running {
		// Otherwise a restart that is longer than a round would keep jobs from ever ending.
		if e.Job.Done() <= e.doneBefore {
			e.Level, e.Move = math.MinInt, false
		}
	}
	d.Pass()
}

// Fallbacks adds to the Board's that rounds were lengthened, if they were.
func (r *Rounds[T]) Fallbacks() []string {
	if r.longest <= 1 {
		return r.Board.Fallbacks()
	}
	return append(r.Board.Fallbacks(), fmt.Sprintf("Fallback: the policy waits another %g s between its decisions for each %s waiting jobs, which made that up to %s.",
		r.Length.Seconds(), quantity.Commas(r.Crowd), quantity.Roughly(r.Length.Seconds()*float64(r.longest))))
}
