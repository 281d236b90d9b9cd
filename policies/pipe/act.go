package pipe

import (
	"errors"
	"fmt"
	"slices"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// answer carries out a request, and returns the reply, or nil for a request that has none.
func (p *Policy) answer(m *request) (reply any, err error) {
	var e *entry
	if m.Job != nil {
		if e, err = p.job(*m.Job); err != nil {
			return nil, err
		}
	}
	switch m.Do {
	case "hello":
		return nil, errors.New("sent a second greeting")
	case "bye":
		return nil, errors.New("said goodbye before the run's end")
	case "report":
		return nil, p.report(*m.Text)
	case "wake":
		if !p.wakeUps[*m.At] {
			p.c.WakeAt(*m.At)
			p.wakeUps[*m.At] = true
		}
		return nil, nil
	case "wait":
		return nil, p.wait(e, *m.Reason)
	case "reserve":
		a, err := p.allocation(m.Shares)
		if err == nil {
			p.c.Reserve(e.Job, *m.At, a)
		}
		return nil, err
	case "place", "beside", "room", "free", "earliest", "speed":
		value, err := p.ask(m, e)
		return answer{"answer", value}, err
	case "look":
	default:
		p.forgetPlans()
		if err := p.act(m, e); err != nil {
			return nil, err
		}
	}
	return statusReply{"status", p.status(e), p.standing()}, nil
}

func (p *Policy) act(m *request, e *entry) error {
	switch m.Do {
	case "preempt":
		p.c.Preempt(e.Job)
	case "requeue":
		p.c.Requeue(e.Job)
		p.toBack(e)
	case "kill":
		p.c.Kill(e.Job)
	case "reject":
		if *m.Text == "" {
			return fmt.Errorf("rejected job %q without saying why", e.ID())
		}
		p.c.Reject(e.Job, clip(*m.Text, longestText))
	default:
		return p.start(m, e)
	}
	return nil
}

// start serves try_start, start and resize.
func (p *Policy) start(m *request, e *entry) error {
	begin, free, state := p.c.Start, p.c.Free(), sim.Pending
	if m.Do == "resize" {
		begin, state = p.c.Resize, sim.Running
	}
	if e.State() != state {
		return fmt.Errorf("sent %s for job %q, which is %s", m.Do, e.ID(), e.State())
	} else if state == sim.Running {
		free = free.Clone()
		free.Give(e.Allocation())
	}
	var a sim.Allocation
	d, err := p.demand(e, m.GPUs)
	switch {
	case m.Shares != nil && (m.Nodes != nil || m.GPUs != nil):
		return errors.New(`sent "shares", which say it all, together with "nodes" or "gpus": keep one`)
	case err != nil:
	case m.Shares != nil:
		a, err = p.allocation(m.Shares)
	case d == nil:
		err = fmt.Errorf("job %q cannot run on %s here", e.ID(), quantity.Plural(*m.GPUs, "GPU"))
	case m.Nodes != nil:
		a, err = p.onNodes(e, d, m.Nodes, free)
	default:
		if a = p.c.Place(d, free); a == nil && m.Do == "try_start" {
			return nil
		} else if a == nil {
			err = fmt.Errorf("job %q: it needs %s and does not fit, with %s and %s free: ask first, or use try_start",
				e.ID(), d.Total(), free.Total().GPUs, free.Total().CPUs)
		}
	}
	if err == nil {
		begin(e.Job, a)
	}
	return err
}

// demand returns e's demand, for that many GPUs if they are given. It is nil for a size that the job allows and the cluster lacks.
func (p *Policy) demand(e *entry, gpus *int) (*sim.Demand, error) {
	asked := e.Demand().Request().GPUs
	if gpus == nil || *gpus == asked.Whole() && asked.Fraction() == 0 {
		return e.Demand(), nil
	}
	if t := e.Training(); !t.Elastic() {
		return nil, fmt.Errorf("job %q is not elastic, and runs only on %s", e.ID(), asked)
	} else if least := max(t.MinGPUs, 1); *gpus < least || *gpus > t.MaxGPUs {
		return nil, fmt.Errorf("job %q runs on %d to %d GPUs, not on %d", e.ID(), least, t.MaxGPUs, *gpus)
	}
	return p.c.Sized(e.Job, *gpus), nil
}

// onNodes gives d its parts on the nodes in turn or, if a node is named for each of its units, those.
func (p *Policy) onNodes(e *entry, d *sim.Demand, nodes []int, free *sim.Pool) (a sim.Allocation, err error) {
	var needs []models.Resources
	for _, part := range d.Parts() {
		needs = append(needs, slices.Repeat([]models.Resources{part.Each}, part.Nodes)...)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(nodes)))
	switch units, unit := d.Units(); {
	case len(nodes) == len(needs) && len(distinct) == len(nodes):
	case len(nodes) == units:
		count := map[int]int{}
		for _, node := range nodes {
			count[node]++
		}
		nodes, needs = distinct, nil
		for _, node := range nodes {
			needs = append(needs, unit.Times(count[node]))
		}
	default:
		return nil, fmt.Errorf("job %q: given %s: name %d distinct ones for its parts, or one for each of its %s",
			e.ID(), quantity.Plural(len(nodes), "node"), len(needs), quantity.Plural(units, "unit"))
	}
	for i, node := range nodes {
		if err := p.checkNode(node); err != nil {
			return nil, err
		}
		if !free.Holds(node, d, needs[i]) {
			return nil, fmt.Errorf("job %q: given %s on node %s, which has no room for that or is not one that it may use: ask for the room first",
				e.ID(), needs[i], p.c.Hardware().Nodes[node].Name)
		}
		a = free.Claim(a, node, d, needs[i])
	}
	return a, nil
}

func (p *Policy) checkNode(node int) error {
	if nodes := p.c.Free().Len(); node < 0 || node >= nodes {
		return fmt.Errorf("named node number %d, and the nodes are 0 to %d", node, nodes-1)
	}
	return nil
}

// allocation checks that the shares exist, as a pool takes that on trust. Whether they are free is for the engine to say.
func (p *Policy) allocation(shares []share) (a sim.Allocation, err error) {
	for _, s := range shares {
		if s.Node == nil {
			return nil, errors.New(`sent a share without "node"`)
		} else if err := p.checkNode(*s.Node); err != nil {
			return nil, err
		}
		n, r := &p.c.Hardware().Nodes[*s.Node], models.Resources(s.amounts)
		switch has := n.Resources(); {
		case min(int64(r.GPUs), int64(r.CPUs), int64(r.Memory)) < 0 || !has.Covers(r):
			return nil, fmt.Errorf("named %s on node %s, which has %s in all", r, n.Name, has)
		case r.GPUs == 0:
			s.Group, s.Slot = 0, 0
		case s.Group < 0 || s.Group >= len(n.GPUs) || s.Slot < 0 || max(s.Slot+1, s.Slot, r.GPUs.Whole()) > n.GPUs[s.Group].Count:
			return nil, fmt.Errorf("named a GPU that node %s does not have", n.Name)
		case r.GPUs > models.GPU && r.GPUs.Fraction() != 0:
			return nil, fmt.Errorf("named %s in one share: a fraction needs a share of its own", r.GPUs)
		}
		a = append(a, sim.Share{Node: *s.Node, Resources: r, Group: s.Group, Slot: s.Slot})
	}
	return a, nil
}

func (p *Policy) wait(e *entry, name string) error {
	var names []string
	for _, reason := range []sim.Reason{sim.Priority, sim.Reservation, sim.AdvanceReservation, sim.SchedulerCycle, sim.Limit} {
		if names = append(names, reason.String()); name == reason.String() {
			p.c.Wait(e.Job, reason)
			return nil
		}
	}
	return suggest.Unknown("reason to wait", clip(name, 40), names)
}
