package gavel

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
)

// class is the jobs that the linear programme cannot tell apart, and so gives the same shares.
type class struct {
	key          string
	speeds       []float64
	size, weight float64
	flat         bool // it has one speed wherever it can run
	jobs         int
	// shares is empty until it has been solved for.
	shares []float64
	row    row
}

// programme is the linear programme of one domain.
type programme struct {
	classes []*class
	byKey   map[string]*class
	picky   int // jobs that are not flat
	// changed says that jobs have come or gone since it was solved.
	changed  bool
	solved   models.Time
	capacity []float64
}

func (p *programme) add(speeds []float64, size, weight float64) *class {
	var key []byte
	for _, x := range append([]float64{size, weight}, speeds...) {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
	}
	c := p.byKey[string(key)]
	if c == nil {
		fastest := slices.Max(speeds)
		c = &class{key: string(key), speeds: speeds, size: size, weight: weight}
		c.flat = !slices.ContainsFunc(speeds, func(s float64) bool { return s > 0 && s < fastest })
		if p.byKey == nil {
			p.byKey = map[string]*class{}
		}
		p.byKey[c.key], p.classes = c, append(p.classes, c)
	}
	p.count(c, +1)
	return c
}

func (p *programme) remove(c *class) { p.count(c, -1) }

func (p *programme) count(c *class, more int) {
	if c.jobs, p.changed = c.jobs+more, true; !c.flat {
		p.picky += more
	}
}

// update solves again if jobs have changed and the last time was long enough ago, or if it must.
func (p *programme) update(now models.Time, capacity []float64, rest time.Duration, blind bool) {
	unsolved := slices.ContainsFunc(p.classes, func(c *class) bool { return c.shares == nil && c.jobs > 0 })
	if !unsolved && slices.Equal(capacity, p.capacity) && (!p.changed || now.Sub(p.solved) < rest) {
		return
	}
	p.changed, p.solved, p.capacity = false, now, slices.Clone(capacity)
	p.classes = slices.DeleteFunc(p.classes, func(c *class) bool {
		if c.jobs == 0 {
			delete(p.byKey, c.key)
		}
		return c.jobs == 0
	})
	var rows []*row
	for _, c := range p.classes {
		if c.shares, c.row.share = make([]float64, len(capacity)), c.row.share[:0]; c.setRow(capacity, blind) {
			c.row.share = append(c.row.share, c.shares...)
			rows = append(rows, &c.row)
		}
	}
	if len(rows) > 0 {
		solve(rows, capacity)
	}
	for _, c := range p.classes {
		sum := 0.0
		for _, share := range c.row.share {
			sum += share
		}
		// The solver leaves a trace on every type, and processors differ in the last digits.
		for i, share := range c.row.share {
			if fraction, exponent := math.Frexp(share); share > sum/200 {
				c.shares[i] = math.Ldexp(math.Round(fraction*1024), exponent-10)
			}
		}
	}
}

// setRow measures the class's speeds against its speed on an even mix of the types, and reports whether it can run at all.
func (c *class) setRow(capacity []float64, blind bool) bool {
	worth := make([]float64, len(capacity))
	even, all := 0.0, 0.0
	for i, gpus := range capacity {
		if worth[i] = c.speeds[i]; gpus == 0 {
			worth[i] = 0
		} else if blind && worth[i] > 0 {
			worth[i] = 1
		}
		even, all = even+worth[i]*gpus, all+gpus
	}
	for i := range worth {
		worth[i] *= c.size / c.weight * all / even
	}
	c.row.worth, c.row.load = worth, c.size*float64(c.jobs)
	return even > 0
}
