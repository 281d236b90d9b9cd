package pipe

import (
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// mostIdleTurns takes a few seconds. The engine's own bound would take a minute through a pipe. Tests lower it.
var mostIdleTurns = 100_000

// stall finds a program that answers every turn and yet never lets the run end.
type stall struct {
	idle int // turns in a row that left the cluster abandoned
	// wakeUps counts the turns since the time since that had no other cause.
	wakeUps int
	since   models.Time
}

func (s *stall) check(c *sim.Cluster, busy, quiet bool) error {
	if s.idle++; !abandoned(c, busy) {
		s.idle = 0
	} else if s.idle >= mostIdleTurns {
		return neverStarted(c, "it has been so for "+quantity.Plural(s.idle, "turn"))
	}
	if s.wakeUps++; quiet && s.wakeUps < mostIdleTurns {
		return nil
	}
	if passed := c.Now().Sub(s.since); quiet && passed < time.Duration(mostIdleTurns)*time.Millisecond {
		return fmt.Errorf("was woken %s times in %s of simulated time: at_ns is in nanoseconds", quantity.Commas(s.wakeUps), models.Time(passed))
	}
	s.wakeUps, s.since = 0, c.Now()
	return nil
}

// abandoned reports whether nothing runs, although jobs wait and any of them could. The engine checks
// that too, but only at the run's end, and its error cannot show the program's command or standard error.
func abandoned(c *sim.Cluster, busy bool) bool {
	if busy || c.NumPending() == 0 {
		return false
	}
	return !slices.ContainsFunc(c.Demands(), func(d *sim.Demand) bool { return !c.Fits(d) && c.Next(d, nil, models.Unlimited) != nil })
}

func neverStarted(c *sim.Cluster, why string) error {
	return fmt.Errorf("never starts job %q: the cluster is idle with %s waiting, and %s: start each job or reject it",
		c.Head().ID(), quantity.Plural(c.NumPending(), "job"), why)
}
