// Package simtest is the conformance suite that any policy can run:
//
//	func TestConformance(t *testing.T) {
//		simtest.Conform(t, func() sim.Policy { return &Mine{} }, place.Consolidate{})
//	}
//
// Its random cases also serve to compare a policy with a naive twin.
package simtest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

const cases = 100

// Conform fails t unless, on random cases, the policy passes Case.Verify, repeats itself, decides the
// same whether or not it is recorded and, unless it is an oracle, is blind to true run times.
func Conform(t testing.TB, newPolicy func() sim.Policy, placement sim.Placement) {
	t.Helper()
	for seed := range uint64(cases) {
		config := func() sim.Config { return sim.Config{Policy: newPolicy(), Placement: placement, Seed: seed} }
		if err := conform(Random(seed), config); err != nil {
			t.Errorf("on simtest.Random(%d): %v", seed, err)
			return
		}
		if err := conform(Eventful(seed), config); err != nil {
			t.Errorf("on simtest.Eventful(%d): %v", seed, err)
			return
		}
	}
}

func conform(c Case, config func() sim.Config) error {
	plain := config()
	first, err := c.Replay(plain)
	if err == nil {
		err = c.Verify(first)
	}
	if err != nil {
		return err
	}
	recorded := config()
	recorded.Observer.Reserved = func(models.Time, *models.Job, models.Time, []int) {}
	again, err := c.Replay(recorded)
	if err != nil {
		return err
	}
	if err := Same(first, again); err != nil {
		return fmt.Errorf("a second run, with reservations recorded, differs: %w", err)
	}
	for i := range first {
		if !slices.Equal(first[i].Waits, again[i].Waits) {
			return fmt.Errorf("job %s waits for %v in one run and %v in a second", c.Jobs[i].ID, first[i].Waits, again[i].Waits)
		}
	}
	if sim.IsOracle(plain.Policy) {
		return nil
	}
	return blind(c, first, config)
}

// blind lengthens jobs. Nothing that was decided before the first of their old ends may change.
func blind(c Case, before []sim.Outcome, config func() sim.Config) error {
	for _, from := range []int{len(c.Jobs) / 4, len(c.Jobs) / 2} {
		longer, horizon := Case{c.Cluster, slices.Clone(c.Jobs)}, models.Never
		for i := from; i < len(c.Jobs); i += 3 {
			if before[i].State == sim.Completed {
				longer.Jobs[i].Duration += 2*longer.Jobs[i].Duration + 10*time.Minute
				horizon = min(horizon, before[i].End)
			}
		}
		after, err := longer.Replay(config())
		if err != nil {
			return err
		}
		if err := sameUntil(before, after, horizon); err != nil {
			return fmt.Errorf("the policy sees true run times: with longer jobs, %w, before any of them had ended at %s", err, horizon)
		}
	}
	return nil
}

// Same returns an error about the earliest job that ran at other times or on other resources in a and b.
func Same(a, b []sim.Outcome) error { return sameUntil(a, b, models.Never) }

func sameUntil(a, b []sim.Outcome, horizon models.Time) (err error) {
	clip := func(o *sim.Outcome) (periods []sim.Period) {
		for _, p := range o.Periods {
			if p.Start < horizon {
				periods = append(periods, sim.Period{Start: p.Start, End: min(p.End, horizon), Allocation: p.Allocation})
			}
		}
		return periods
	}
	earliest := models.Never
	for i := range a {
		x, y := clip(&a[i]), clip(&b[i])
		if slices.EqualFunc(x, y, func(p, q sim.Period) bool {
			return p.Start == q.Start && p.End == q.End && slices.Equal(p.Allocation, q.Allocation)
		}) {
			continue
		}
		for _, p := range slices.Concat(x, y) {
			if p.Start < earliest {
				earliest, err = p.Start, fmt.Errorf("job %s runs %s instead of %s", a[i].Job.ID, describe(y), describe(x))
			}
		}
	}
	return err
}

func describe(periods []sim.Period) string {
	text := "never"
	for i, p := range periods {
		if i == 0 {
			text = ""
		} else {
			text += " and "
		}
		text += fmt.Sprintf("from %s to %s on nodes %v", p.Start, p.End, p.Allocation.AppendNodes(nil))
	}
	return text
}
