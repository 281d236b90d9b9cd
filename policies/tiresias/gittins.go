package tiresias

import (
	"fmt"
	"slices"
	"sort"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

// fewestSamples is how many jobs must have ended before their service is taken for a distribution, and mostSamples
// how many quantiles then stand for it. With more, the index would follow chance clusters of samples.
const fewestSamples, mostSamples = 10, 128

// gittins orders each queue by the index. Its methods do nothing on nil.
type gittins struct {
	given   bool
	samples []float64
	table   table
	used    int // of the samples, for the table
	// unaided counts the jobs that joined while there was no table.
	unaided int
}

// Gittins returns Tiresias with each queue in order of the Gittins index. It takes the parameters of New, and samples.
func Gittins(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "gittins", Values: parameters}
	p := read(&r)
	p.gittins = &gittins{table: newTable(r.Numbers("samples", nil))}
	p.gittins.given, p.board.Refresh = len(p.gittins.table) > 0, p.gittins.refresh
	return p, r.Err
}

func service(e *entry) float64 { return e.Size * e.Job.Ran().Seconds() }

func (g *gittins) refresh(e *entry) { e.Key = -g.table.index(service(e)) }

func (g *gittins) rank(e *entry) {
	if g == nil {
		return
	}
	if g.refresh(e); len(g.table) == 0 {
		g.unaided++
	}
}

func (g *gittins) learn(e *entry) {
	if g != nil && !g.given && e.Running() && e.Job.State().Ended() {
		g.samples = append(g.samples, service(e))
	}
}

// update makes a new table each time that the samples have grown by a quarter, since it must then rank every job anew.
func (g *gittins) update(b *board.Board[job]) {
	if g.given || len(g.samples) < max(fewestSamples, g.used+g.used/4) {
		return
	}
	slices.Sort(g.samples)
	quantiles := make([]float64, min(len(g.samples), mostSamples))
	for i := range quantiles {
		quantiles[i] = g.samples[i*(len(g.samples)-1)/(len(quantiles)-1)]
	}
	g.table, g.used = newTable(quantiles), len(g.samples)
	for _, d := range b.Domains() {
		d.Touch()
		d.RerankAll(func() {
			for e := range d.All() {
				g.refresh(e)
			}
		})
	}
}

func (g *gittins) report() []string {
	switch {
	case g == nil:
		return nil
	case g.given:
		return []string{fmt.Sprintf("The index rests on the %s given.", quantity.Plural(len(g.table), "sample"))}
	}
	return []string{fmt.Sprintf("Fallback: with no samples given, the index is learned from the jobs that have ended. "+
		"Until %d had, the order was that of tiresias; %s came in that time.", fewestSamples, quantity.Plural(g.unaided, "job"))}
}

// table has a point for each sample of total service, in rising order. The index is the steepest slope from a job's
// own point to a later one, where x is the service spent and y the jobs ended if all samples got that much.
type table []point

type point struct {
	sample, spent float64
	// next follows it on the upper hull of the points from here on, where alone the steepest slope can end.
	next int
}

func newTable(samples []float64) table {
	slices.Sort(samples)
	t, sum := make(table, len(samples)), 0.0
	for i, s := range samples {
		t[i], sum = point{sample: s, spent: sum + float64(s*float64(len(t)-i))}, sum+s
	}
	for i := range slices.Backward(t) {
		t[i].next = t.steepest(i+1, t[i].spent)
	}
	return t
}

// steepest returns the best point from first on, for a job that has outlived the samples before first.
func (t table) steepest(first int, spent float64) int {
	best := first
	for best < len(t) && t[best].next < len(t) {
		next := t[best].next
		if float64(next-first+1)*(t[best].spent-spent) < float64(best-first+1)*(t[next].spent-spent) {
			break
		}
		best = next
	}
	return best
}

// index returns the most, over all d, of the chance to end within d more service over the service expected within d.
func (t table) index(attained float64) float64 {
	first := sort.Search(len(t), func(i int) bool { return t[i].sample > attained })
	if first == len(t) {
		return 0
	}
	spent := t[first].spent - float64((t[first].sample-attained)*float64(len(t)-first))
	best := t.steepest(first, spent)
	return float64(best-first+1) / max(t[best].spent-spent, 1e-9)
}
