package simtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Verify checks outcomes against the case with its own arithmetic, not the engine's: no job is
// lost or left waiting, each ran for its time and only once free to, every wait has its reasons, and no node is overdrawn.
func (c Case) Verify(outcomes []sim.Outcome) error {
	for i := range outcomes {
		if outcomes[i].Job == nil {
			return fmt.Errorf("job %s was lost", c.Jobs[i].ID)
		}
	}
	for i := range outcomes {
		if err := cmp.Or(c.verifyJob(&outcomes[i]), c.verifyHolds(outcomes, i)); err != nil {
			return fmt.Errorf("job %s %w", c.Jobs[i].ID, err)
		}
	}
	return c.verifyNodes(outcomes)
}

func (c Case) verifyJob(o *sim.Outcome) error {
	var waited, explained time.Duration
	last := o.Job.Submit
	for _, p := range o.Periods {
		if p.Start < last || p.End < p.Start {
			return errors.New("has periods out of order")
		}
		var gpus models.GPUs
		for _, s := range p.Allocation {
			gpus += s.GPUs
		}
		if gpus < o.Job.GPUs-models.GPUs(o.Job.Nodes) { // a fraction is cut over nodes to the thousandth
			return fmt.Errorf("held %s of the %s it asked for", gpus, o.Job.GPUs)
		}
		waited, last = waited+p.Start.Sub(last), p.End
	}
	for _, w := range o.Waits {
		explained += w.Time
	}
	switch waited += max(o.End.Sub(last), 0); {
	case o.State == sim.Rejected && o.Refusal == "":
		return errors.New("was rejected without a reason")
	case o.State == sim.Rejected:
		return nil
	}
	err := c.verifyEnd(o)
	if err == nil && explained != waited {
		err = fmt.Errorf("waited %s and has reasons for %s", waited, explained)
	}
	return err
}

func (c Case) verifyEnd(o *sim.Outcome) error {
	asked, fate := cmp.Or(o.Job.Options, &models.Options{}), cmp.Or(o.Job.Fate, &models.Fate{})
	// A requeue starts a job from nothing, so it is its last periods that must add up.
	var ran time.Duration
	whole := false
	for _, p := range slices.Backward(o.Periods) {
		ran += p.End.Sub(p.Start)
		whole = whole || ran == o.Job.Duration
	}
	plain := o.Job.Options == nil && o.Job.Fate == nil && len(c.Cluster.Outages) == 0
	switch {
	case o.State == sim.Running, o.State == sim.Pending && asked.Dependency == "" && c.Cluster.Site == nil:
		return fmt.Errorf("was still %s when nothing more could happen", o.State)
	case (o.State == sim.Completed || o.State == sim.Failed) && (!whole || plain && ran != o.Job.Duration):
		return fmt.Errorf("completed after %s of its %s", ran, o.Job.Duration)
	case o.State == sim.Timeout && asked.MinLimit == 0 && asked.Reservation == "" && (o.Job.Limit == 0 || ran < o.Job.Limit || plain && ran > o.Job.Duration):
		return fmt.Errorf("timed out after %s, with a limit of %s", ran, o.Job.Limit)
	case fate.Cancel != 0 && o.End > fate.Cancel:
		return fmt.Errorf("outlived its cancellation at %s", fate.Cancel)
	}
	return nil
}

func (c Case) verifyNodes(outcomes []sim.Outcome) error {
	type event struct {
		at    models.Time
		sign  int
		share sim.Share
	}
	var events []event
	for i := range outcomes {
		for _, p := range outcomes[i].Periods {
			for _, s := range p.Allocation {
				if p.End > p.Start {
					events = append(events, event{p.Start, +1, s}, event{p.End, -1, s})
				}
			}
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.sign-b.sign) })
	type group struct{ node, group int }
	used, whole, slots := map[int]models.Resources{}, map[group]int{}, map[group]map[int]models.GPUs{}
	for _, e := range events {
		s, node, g := e.share, &c.Cluster.Nodes[e.share.Node], group{e.share.Node, e.share.Group}
		used[s.Node] = used[s.Node].Plus(s.Times(e.sign))
		whole[g] += e.sign * s.GPUs.Whole()
		if slots[g] == nil {
			slots[g] = map[int]models.GPUs{}
		}
		if slots[g][s.Slot] += models.GPUs(e.sign) * s.GPUs.Fraction(); slots[g][s.Slot] == 0 {
			delete(slots[g], s.Slot)
		}
		if !node.Resources().Covers(used[s.Node]) ||
			s.GPUs > 0 && (whole[g]+len(slots[g]) > node.GPUs[s.Group].Count || slots[g][s.Slot] > models.GPU) {
			return fmt.Errorf("node %s is overdrawn at %s, with %s in use", node.Name, e.at, used[s.Node])
		}
	}
	return nil
}
