package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/resize"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/search"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// mostTrials bounds a search that tries everything.
const mostTrials = 1000

// ladder is candidates from low to high, each with more room than the one before.
type ladder struct {
	low, high int
	at        func(step int) candidate
	// sized says that a step is a number of nodes.
	sized bool
	tried map[int]*trial
}

func (p *planner) step(ctx context.Context, l *ladder, step int) (t *trial, err error) {
	p.lock.Lock()
	t, roomiest := l.tried[step], l.tried[l.high]
	p.lock.Unlock()
	if t == nil {
		t, err = p.try(ctx, l.at(step), roomiest)
		p.lock.Lock()
		defer p.lock.Unlock()
		l.tried[step] = t
	}
	return t, err
}

// climb searches the ladder, and returns the lowest step that was found to meet the targets, or 0.
func (p *planner) climb(ctx context.Context, l *ladder) (int, error) {
	l.tried = map[int]*trial{}
	if steps := l.high - l.low + 1; p.Exhaustive && steps > mostTrials {
		return 0, fmt.Errorf("--exhaustive would make %s trials, and the most is %s: narrow the range", quantity.Commas(steps), quantity.Commas(mostTrials))
	}
	top, err := p.step(ctx, l, l.high)
	if err != nil {
		return 0, err
	}
	s := search.Search{Low: l.low, High: l.high, Enough: func(step int) (bool, error) {
		t, err := p.step(ctx, l, step)
		return err == nil && t.roomy, err
	}}
	if l.sized { // the nodes that the work would just fill
		s.Guess = func() int { return int(math.Ceil(min(float64(top.summary.OfferedLoad), 1) * float64(l.high))) }
	}
	if p.Exhaustive {
		err = p.Each(ctx, l.high-l.low, func(i int) error { _, err := p.step(ctx, l, l.low+i); return err })
	} else if p.bounded() {
		_, _, err = s.Least()
	}
	least := 0
	for step, t := range l.tried {
		if err == nil && t.Met && (least == 0 || step < least) {
			least = step
		}
	}
	// A size that is too roomy for one target may have been passed over for another, and its neighbour with it.
	for ; err == nil && least > l.low && p.bounded(); least-- {
		var before *trial
		if before, err = p.step(ctx, l, least-1); err != nil || !before.Met {
			break
		}
	}
	return least, err
}

func (p *planner) poolLadder(name string, pool *resize.Pool, low, high int) *ladder {
	return &ladder{low: low, high: high, sized: true, at: func(size int) candidate {
		return candidate{name: name, nodes: size, load: 1, node: pool.Node(), change: func(s scenario.Scenario) (scenario.Scenario, error) { return s.Resized(pool, size) }}
	}}
}

func (p *planner) nodeSearch(span string) (func(context.Context) error, error) {
	low, high, err := readSpan("nodes", span, 1, models.MaxNodes)
	return func(ctx context.Context) error {
		pool, err := p.bases[0].Pool(p.Partition, p.NodeLike)
		if err != nil {
			return err
		}
		l := p.poolLadder("", pool, low, high)
		least, err := p.climb(ctx, l)
		if err != nil {
			return err
		}
		slices.SortFunc(p.trials, func(a, b *trial) int { return a.Nodes - b.Nodes })
		f := p.found
		f.NodesToday = pool.Size()
		if p.judge(l, least, fmt.Sprintf("No size that was tried from %s to %s nodes", quantity.Commas(low), quantity.Commas(high))); !f.Met {
			return nil
		}
		against := "as today"
		if more := least - f.NodesToday; more != 0 {
			against = fmt.Sprintf("%s %s than today", quantity.Commas(max(more, -more)), map[bool]string{true: "more", false: "fewer"}[more > 0])
		}
		if pool.Which() != "" {
			against = pool.Which() + ", " + against
		}
		f.Answer = fmt.Sprintf("%s (%s) %s", p.describe(p.chosen), against, f.Answer)
		f.Lines = append(f.Lines, pool.Lines(least)...)
		f.Assumptions = append(f.Assumptions, fmt.Sprintf("Each added node has %s, and the last nodes are the ones taken out. Storage stays as it is, and a switch has ports for all.", pool.Node()))
		return nil
	}, err
}

func (p *planner) loadSearch(span string) (func(context.Context) error, error) {
	const steps = 100
	low, high, err := readSpan("load", span, steps, 1000)
	return func(ctx context.Context) error {
		p.found.NodesToday = len(p.today.Cluster.Nodes)
		l := &ladder{low: low, high: high, at: func(step int) candidate {
			load := float64(low+high-step) / steps
			return candidate{nodes: p.found.NodesToday, load: load, change: func(s scenario.Scenario) (scenario.Scenario, error) { return s.Faster(load), nil }}
		}}
		least, err := p.climb(ctx, l)
		if err != nil {
			return err
		}
		slices.SortFunc(p.trials, func(a, b *trial) int { return cmp.Compare(a.Load, b.Load) })
		if p.judge(l, least, fmt.Sprintf("No load that was tried from %g to %g times today's", p.trials[0].Load, float64(high)/steps*p.growth)); p.found.Met {
			p.found.Answer = fmt.Sprintf("%s (%+.0f%%, an offered load of %.2f) %s", p.describe(p.chosen), 100*(p.chosen.Load-1), p.chosen.summary.OfferedLoad, p.found.Answer)
		}
		return nil
	}, err
}

// judge chooses the step, or with none the best that was reached, and words what follows.
func (p *planner) judge(l *ladder, step int, none string) {
	f := p.found
	if f.Met = step > 0; !f.Met {
		p.chosen = slices.MinFunc(p.trials, p.better)
		f.Answer = fmt.Sprintf("NOT MET. %s meets %s. The best is %s, where %s.", none, p.targetTexts(), p.describe(p.chosen), p.figures(p.chosen))
		if p.chosen == l.tried[l.high] {
			f.Answer += " That is the end of the range: widen it."
		}
		if f.Bottleneck = p.bottleneck(p.chosen); slices.ContainsFunc(p.trials, func(t *trial) bool { return t.roomy }) {
			f.Bottleneck = "The targets pull apart: where there is room enough for one, there is too much for another. " + f.Bottleneck
		}
		return
	}
	p.chosen = l.tried[step]
	f.Answer, f.Bottleneck = fmt.Sprintf("will meet %s: %s.", p.targetTexts(), p.figures(p.chosen)), p.bottleneck(p.chosen)
	if short := l.tried[step-1]; short != nil {
		f.Answer, f.Bottleneck = f.Answer+fmt.Sprintf(" With %s, %s.", p.describe(short), p.figures(short)), p.bottleneck(short)
	} else {
		f.Answer += " That is the end of the range, so the limit may lie beyond it."
	}
	if f.Seeds > 1 {
		f.Answer += fmt.Sprintf(" The figures are the worst of %d seeds.", f.Seeds)
	}
	var unlucky []string
	for _, t := range p.trials {
		if roomier := t.Nodes > p.chosen.Nodes || t.Load < p.chosen.Load; roomier && !t.roomy {
			unlucky = append(unlucky, p.describe(t))
		}
	}
	list := findings.Statements(f.Warnings)
	list.Add(len(unlucky) > 0, "NOT STEADY: more room does not always shorten these waits, and the targets are missed again with %s. Leave a margin%s.",
		strings.Join(unlucky, ", "), map[bool]string{false: ", or pass --exhaustive to try every step"}[p.Exhaustive])
	f.Warnings = list
}

func (p *planner) targetTexts() string {
	var texts []string
	for _, t := range p.targets {
		if t.Bound.Known() {
			texts = append(texts, t.Text)
		}
	}
	return strings.Join(texts, " and ")
}
