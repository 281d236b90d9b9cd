package simtest

import (
	"errors"
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// verifyHolds checks that job i started only when and where it could.
func (c Case) verifyHolds(outcomes []sim.Outcome, i int) error {
	o := &outcomes[i]
	for _, p := range o.Periods {
		for _, out := range c.Cluster.Outages {
			down := out.From <= p.Start && p.Start < out.To || out.Kills && p.Start < out.From && out.From < p.End
			if down && slices.ContainsFunc(out.Nodes, p.Allocation.Has) {
				return fmt.Errorf("ran on a node that was down from %s", out.From)
			}
		}
	}
	asked := o.Job.Options
	if asked == nil || len(o.Periods) == 0 {
		return nil
	}
	start, going := o.Periods[0].Start, 0
	for k := range outcomes {
		other := &outcomes[k]
		if other.Job.Options != nil && other.Job.Options.Array == asked.Array && len(other.Periods) > 0 && other.Periods[0].Start <= start && start < other.End {
			going++
		}
	}
	switch {
	case start < asked.Begin:
		return errors.New("started before its begin time")
	case asked.Throttle > 0 && going > asked.Throttle:
		return fmt.Errorf("started as one of %d tasks of an array that allows %d", going, asked.Throttle)
	}
	list, err := depend.Parse(asked.Dependency)
	for _, term := range list.Terms {
		at := slices.IndexFunc(outcomes, func(other sim.Outcome) bool { return other.Job.ID == term.Job })
		if at >= 0 && !list.Any && !met(term, &outcomes[at], start) {
			return fmt.Errorf("started before %s was met", term)
		}
	}
	return err
}

// met reports whether a dependency on other was met by t. A job that the cluster could never run was never known.
func met(term depend.Term, other *sim.Outcome, t models.Time) bool {
	ended := other.State.Ended() && other.End <= t
	switch {
	case other.State == sim.Rejected:
		return true
	case term.Kind == depend.After:
		return ended || len(other.Periods) > 0 && other.Periods[0].Start <= t
	case term.Kind == depend.AfterAny:
		return ended
	}
	return ended && (other.State == sim.Completed) == (term.Kind != depend.AfterNotOK)
}
