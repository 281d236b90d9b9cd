package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/prices"
	"dryrack.example/dryrack/internal/experiments/resize"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// frontSteps is how many evenly spread sizes of each choice are tried for the front, beside those of the search.
const frontSteps = 6

// choice is one offer of each kind.
type choice struct {
	node, network, storage prices.Offer
	// owned nodes are today's, which cost nothing.
	owned  int
	pool   *resize.Pool
	ladder *ladder
}

func (c *choice) purchase(nodes int) float64 {
	return c.node.Price*float64(nodes-c.owned) + c.network.Price + c.network.PerNode*float64(nodes) + c.storage.Price
}

func (p *planner) hardwareSearch(span string) (func(context.Context) error, error) {
	low, high, err := readSpan("nodes", span, 1, models.MaxNodes)
	if err != nil {
		return nil, err
	}
	source, err := yamlfile.Read(p.Prices)
	if err != nil {
		return nil, err
	}
	list, err := prices.Read(source)
	if err != nil {
		return nil, err
	}
	budget := math.Inf(1)
	if p.Budget != "" {
		if budget, err = prices.Amount(p.Budget); err != nil {
			return nil, fmt.Errorf("--budget %q %w", p.Budget, err)
		}
		p.found.Budget = results.Figure(budget)
	}
	p.found.Currency, p.found.Inputs = list.Currency, append(p.found.Inputs, findings.Input{Role: "prices", Path: scenario.Absolute(p.Prices), SHA256: source.SHA256})
	return func(ctx context.Context) error {
		choices, err := p.choices(list, low, high, budget)
		if err == nil {
			err = p.Each(ctx, len(choices), func(i int) error { return p.price(ctx, choices[i], list, budget) })
		}
		if err == nil {
			p.chooseHardware(budget, slices.ContainsFunc(slices.Concat(list.Nodes, list.Networks, list.Storage), func(o prices.Offer) bool { return o.Is.Given() || o.Add.Given() }))
		}
		return err
	}, nil
}

// choices checks every combination, and returns those of which some size can be afforded.
func (p *planner) choices(list *prices.List, low, high int, budget float64) (all []*choice, _ error) {
	if today, err := p.bases[0].Pool(p.Partition, p.NodeLike); err == nil {
		p.found.NodesToday = today.Size()
	}
	for _, node := range list.Nodes {
		for _, network := range list.Networks {
			for _, storage := range list.Storage {
				c := &choice{node: node, network: network, storage: storage}
				name := strings.Join(slices.DeleteFunc([]string{node.Name, offerName(network, "network"), offerName(storage, "storage")}, func(s string) bool { return s == "" }), ", ")
				if err := p.build(c, name, low, high); err != nil {
					return nil, fmt.Errorf("%s, with %s: %w", p.Prices, name, err)
				}
				// Today's size is the same whatever node might have been added.
				if c.ladder.low == c.owned && slices.ContainsFunc(all, func(o *choice) bool {
					return o.owned > 0 && o.network.Name == network.Name && o.storage.Name == storage.Name
				}) {
					c.ladder.low++
				}
				for c.ladder.high >= c.ladder.low && c.purchase(c.ladder.high) > budget {
					c.ladder.high--
				}
				if c.ladder.high >= c.ladder.low {
					all = append(all, c)
				} else {
					p.found.Notes = append(p.found.Notes, fmt.Sprintf("Not tried: %s, of which the range and the budget leave no size.", name))
				}
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the range and the budget leave nothing to try: raise the budget, or widen the range, which counts today's nodes too")
	}
	return all, nil
}

func offerName(o prices.Offer, kind string) string {
	if o.Name != "" && !o.Is.Given() {
		return "today's " + kind
	}
	return o.Name
}

// build gives c its cluster, and the ladder of its sizes.
func (p *planner) build(c *choice, name string, low, high int) (err error) {
	s, partition, like := p.bases[0], p.Partition, p.NodeLike
	var changes []grid.Change
	for _, change := range []grid.Change{{Key: "cluster", Value: c.node.Is}, {Key: "cluster.network", Value: c.network.Is}, {Key: "cluster.storage", Value: c.storage.Is}} {
		if change.Value.Given() {
			changes = append(changes, change)
		}
	}
	if c.node.Is.Given() {
		s.Set, partition, like = nil, "", ""
	}
	if s, err = s.Changed(p.Prices, filepath.Dir(p.Prices), changes...); err != nil {
		return err
	}
	if c.pool, err = s.Pool(partition, like); err != nil {
		return err
	}
	if c.pool.Kind = c.node.Add; !c.node.Is.Given() {
		c.owned, low = c.pool.Size(), max(low, c.pool.Size())
	}
	c.ladder = p.poolLadder(name, c.pool, low, high)
	if s, err = s.Resized(c.pool, high); err == nil {
		_, _, err = s.ClusterSpec()
	}
	return err
}

// price tries sizes of c, and works out what each costs.
func (p *planner) price(ctx context.Context, c *choice, list *prices.List, budget float64) error {
	l := c.ladder
	if _, err := p.climb(ctx, l); err != nil {
		return err
	}
	for i := range frontSteps {
		if _, err := p.step(ctx, l, l.low+(l.high-l.low)*i/frontSteps); err != nil {
			return err
		}
	}
	for nodes, t := range l.tried {
		const hoursInYear = 365.25 * 24
		kilowatts := c.node.Watts / 1000 * float64(nodes-c.owned)
		for _, r := range t.replays {
			if r.summary.Makespan > 0 {
				kilowatts += float64(r.summary.Energy/(r.summary.Makespan/3600)) / float64(len(t.replays))
			}
		}
		cost := findings.Cost{Purchase: results.Figure(c.purchase(nodes)), Electricity: results.Figure(kilowatts * hoursInYear * list.Years * list.Electricity)}
		if cost.Total = cost.Purchase + cost.Electricity; float64(cost.Total) > budget {
			t.Met, t.Miss = false, cmp.Or(t.Miss, overBudget)
		}
		if t.Cost, t.lines = &cost, c.pool.Lines(nodes); nodes == c.owned {
			t.Name = "today's nodes" + strings.TrimPrefix(t.Name, c.node.Name)
		}
	}
	return nil
}

const overBudget = "its electricity takes it over the budget"

// chooseHardware draws the front and words the answer. differ says that some hardware is not of today's kind.
func (p *planner) chooseHardware(budget float64, differ bool) {
	f, goal := p.found, p.targets[0]
	badness := func(t *trial) float64 { return goal.Badness(float64(t.Values[0])) }
	slices.SortFunc(p.trials, func(a, b *trial) int {
		return cmp.Or(cmp.Compare(a.Cost.Total, b.Cost.Total), cmp.Compare(badness(a), badness(b)), strings.Compare(a.Name, b.Name), a.Nodes-b.Nodes)
	})
	// Hardware that some jobs cannot use must not look good for leaving them out.
	fewest, best := slices.MinFunc(p.trials, func(a, b *trial) int { return a.lost - b.lost }).lost, math.Inf(1)
	for _, t := range p.trials {
		if t.lost > fewest {
			t.Met, t.Miss = false, fmt.Sprintf("%s cannot run: %s", quantity.Plural(t.lost, "job"), firstRefusal(t.summary))
		}
		if t.Miss == "" && badness(t) < best {
			t.Cost.OnFront, best = true, badness(t)
		}
	}
	within := ""
	if !math.IsInf(budget, 1) {
		within = " within " + p.money(results.Figure(budget))
	}
	cheapest := slices.IndexFunc(p.trials, func(t *trial) bool { return t.Met })
	lead := fmt.Sprintf("The cheapest that meets %s%s is", p.targetTexts(), within)
	switch f.Met, p.chosen = cheapest >= 0, slices.MinFunc(p.trials, p.better); {
	case !f.Met:
		lead = fmt.Sprintf("NOT MET. Nothing that was tried%s meets %s. The best is", within, cmp.Or(p.targetTexts(), "the needs of all jobs"))
	case p.bounded():
		p.chosen = p.trials[cheapest]
	default:
		lead = fmt.Sprintf("The best %s%s is with", goal.Name(), within)
	}
	f.Answer = fmt.Sprintf("%s %s, for %s: %s.", lead, p.describe(p.chosen), p.money(p.chosen.Cost.Total), p.figures(p.chosen))
	if f.Bottleneck = p.bottleneck(p.chosen); f.Met {
		f.Lines = append(f.Lines, p.chosen.lines...)
	}
	if differ && !slices.ContainsFunc(p.trials, func(t *trial) bool { return t.summary.Effects != nil && t.summary.Effects.Jobs > 0 }) {
		f.Warnings = append(f.Warnings, "SAME SPEED: no job names a model, so a faster GPU, network or storage shortens none of them. --models mixed gives them models.")
	}
	f.Assumptions = append(f.Assumptions, "The prices are those of the file. Electricity, if it is priced, is that of all GPUs at the replay's mean power, and of the watts given for new nodes.")
}

func (p *planner) money(amount results.Figure) string {
	return strings.TrimSpace(quantity.Commas(int64(math.Round(float64(amount)))) + " " + p.found.Currency)
}
