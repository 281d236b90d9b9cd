package capacity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// replay is what one run says about the targets.
type replay struct {
	// scenario has its defaults filled in, and its paths absolute.
	scenario scenario.Scenario
	summary  *results.Summary
	// of has the summary of each target's jobs, and values its figure.
	of     []*results.Summary
	values []float64
	// lost jobs never ran to an end, and so flatter the figures. tooLarge are those that more nodes would let in.
	lost, tooLarge int
}

// trial is the replays of one candidate. It embeds that with the worst value of the first target.
type trial struct {
	findings.Trial
	replay
	replays []replay
	// roomy says that nothing which it misses would be helped by more nodes or less load.
	roomy bool
	lines []string
}

// watchTargets returns a watcher that fills in r's classes, and a function to call at the run's end.
func (p *planner) watchTargets(r *replay, node models.Resources) (experiment.Watcher, func(*results.Summary) error) {
	classes := make([]*measure.Collector, len(p.targets))
	watch := func(e *experiment.Experiment) func(*sim.Outcome) {
		for i, t := range p.targets {
			if len(t.Jobs) > 0 {
				classes[i] = measure.New(e.Cluster, 0, e.Window())
			}
		}
		return func(o *sim.Outcome) {
			if o.State == sim.Rejected && strings.HasPrefix(o.Refusal, "it needs") && fitsMoreOf(node, e.Cluster, o.Job) {
				r.tooLarge++
			}
			for i, class := range classes {
				if class != nil && p.targets[i].Jobs.Has(o.Job) {
					class.Add(o)
				}
			}
		}
	}
	return watch, func(s *results.Summary) error {
		r.summary, r.lost = s, s.Rejected+s.Unfinished-s.Withdrawn
		for i, t := range p.targets {
			of := s
			if classes[i] != nil {
				if of = new(classes[i].Summary()); of.Jobs == 0 {
					return fmt.Errorf("--target %q: no job has %s: check the names against the trace", t.Text, t.Class)
				}
			}
			r.of, r.values = append(r.of, of), append(r.values, t.Figure.Of(of))
		}
		return nil
	}
}

// fitsMoreOf reports whether enough nodes like that one would hold j.
func fitsMoreOf(node models.Resources, c *models.Cluster, j *models.Job) bool {
	want := c.Counted(j.Resources)
	if j.Nodes > 0 && !c.Pooled {
		return node.Times(j.Nodes).Covers(want)
	}
	if want.GPUs > 0 { // the rest follows the GPUs
		return node.GPUs > 0 && node.Times((want.GPUs + models.GPU - 1).Whole()).Covers(want)
	}
	return node.CPUs > 0 && node.Times(int((want.CPUs+models.CPU-1)/models.CPU)).Covers(want)
}

// candidate is something to try.
type candidate struct {
	name   string
	change func(scenario.Scenario) (scenario.Scenario, error)
	nodes  int
	load   float64
	// node is what each further node would bring, if there can be any.
	node models.Resources
	// until, unless 0, leaves out the jobs submitted from then on.
	until models.Time
}

func (p *planner) replay(ctx context.Context, c candidate, base scenario.Scenario, r experiment.Resampling, redraw bool) (found replay, _ error) {
	s, err := c.change(base)
	if err != nil {
		return found, err
	}
	e, err := p.Prepare(s)
	if err != nil {
		return found, err
	}
	defer e.Close()
	found.scenario = e.Stored()
	watch, finish := p.watchTargets(&found, c.node)
	var summary *results.Summary
	if c.until > 0 {
		summary, err = e.ReplayUntil(ctx, c.until, watch)
	} else {
		summary, err = e.Replicate(ctx, r, redraw, watch)
	}
	if err == nil {
		err = finish(summary)
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.found.Replays++
	return found, err
}

// try replays c with every seed. It may lose as many jobs as roomiest did, or if that is nil, any that are not too large.
func (p *planner) try(ctx context.Context, c candidate, roomiest *trial) (*trial, error) {
	t := &trial{Trial: findings.Trial{Name: c.name, Nodes: c.nodes, Load: results.Figure(c.load * p.growth), Met: true}, roomy: true}
	t.replays = make([]replay, len(p.bases))
	if err := p.Each(ctx, len(p.bases), func(i int) (err error) {
		t.replays[i], err = p.replay(ctx, c, p.bases[i], experiment.Resampling{}, false)
		return err
	}); err != nil {
		return nil, fmt.Errorf("with %s: %w", p.describe(t), err)
	}
	for i, goal := range p.targets {
		values := make([]float64, len(t.replays))
		for seed := range values {
			values[seed] = t.replays[seed].values[i]
		}
		worst := slices.MaxFunc(t.replays, func(a, b replay) int { return cmp.Compare(goal.Badness(a.values[i]), goal.Badness(b.values[i])) })
		if i == 0 {
			t.replay = worst
		}
		t.Values, t.Estimates = append(t.Values, results.Figure(worst.values[i])), append(t.Estimates, interval.For(goal.Figure, 0).Estimate(values))
		if !goal.Met(worst.values[i]) {
			t.Met, t.roomy = false, t.roomy && !goal.WantsRoom()
		}
	}
	for i, r := range t.replays {
		if t.Overloaded = t.Overloaded || r.summary.Overloaded; r.tooLarge > 0 || roomiest != nil && r.lost > roomiest.replays[i].lost {
			t.Met, t.roomy, t.Miss = false, false, fmt.Sprintf("%s cannot run: %s", quantity.Plural(r.lost, "job"), firstRefusal(r.summary))
		}
	}
	t.Utilization, t.Energy = t.summary.ArrivalUtilization, t.summary.Energy
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.trials = append(p.trials, t); p.Progress != nil {
		p.Progress(fmt.Sprintf("tried %s: %s", p.describe(t), p.figures(t)))
	}
	return t, nil
}

func (p *planner) describe(t *trial) string {
	switch nodes := quantity.Plural(t.Nodes, "node"); p.found.Question {
	case findings.PlanLoad:
		return fmt.Sprintf("%.4g times the load", t.Load)
	case findings.PlanSettings:
		return t.Name
	case findings.PlanHardware:
		return fmt.Sprintf("%s (%s)", nodes, t.Name)
	default:
		return nodes
	}
}

// figures says in words how t stands against the targets.
func (p *planner) figures(t *trial) string {
	var parts []string
	for i, goal := range p.targets {
		parts = append(parts, goal.Name()+" is "+goal.Write(t.Values[i]))
	}
	if t.Miss != "" {
		return strings.Join(parts, ", ") + ", but " + t.Miss
	}
	return strings.Join(parts, ", ")
}

// better orders trials by the jobs that they lose, the targets that they miss, and then by the first target that either misses.
func (p *planner) better(a, b *trial) int {
	if (a.Miss != "") != (b.Miss != "") || a.lost != b.lost {
		return cmp.Or(cmp.Compare(a.lost, b.lost), cmp.Compare(a.Miss, b.Miss))
	}
	misses, first := 0, 0
	for i, goal := range slices.Backward(p.targets) {
		for sign, t := range map[int]*trial{1: a, -1: b} {
			if !goal.Met(float64(t.Values[i])) {
				misses, first = misses+sign, i
			}
		}
	}
	return cmp.Or(misses, cmp.Compare(p.targets[first].Badness(float64(a.Estimates[first].Mean)), p.targets[first].Badness(float64(b.Estimates[first].Mean))))
}
