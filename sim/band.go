package sim

import (
	"dryrack.example/dryrack/internal/ladder"
	"dryrack.example/dryrack/models"
)

// Where jobs ask for odd amounts of memory, there are as many demands as waiting jobs. Those of one series are then
// kept in a tree by memory, and an event tests only the ends of its bands: what holds for both holds for all between.

// fewDemands are quicker to test one by one.
const fewDemands = 128

// band is a node of such a tree. Of the clocks above a demand, one runs, and its reading is their sum.
type band struct {
	clock fitClock
	// split says that a clock below may be running.
	split  bool
	demand *Demand // of a leaf

	// If known, stairs has its first waiting job, and then each with a shorter limit than all before it.
	known  bool
	stairs []entry
}

type rung = ladder.Node[band]

// sumAbove returns the time on the clocks from n up.
func sumAbove(n *rung, now models.Time) (sum reading) {
	for ; n != nil; n = n.Parent {
		sum.add(n.Value.clock.read(now), +1)
	}
	return sum
}

// currentFit returns how d stood when last judged.
func (d *Demand) currentFit() fit {
	f := d.clock.current
	for n := d.rung; f == stopped; n = n.Parent {
		f = n.Value.clock.current
	}
	return f
}

// judgeBands is judgeWaits for many demands.
func (c *Cluster) judgeBands() {
	for _, d := range c.demands[c.banded:] {
		c.addToBands(d)
	}
	for _, d := range c.emptied {
		if d.listed && d.waiting == 0 {
			c.removeFromBands(d)
			c.unlist(d)
		}
	}
	c.banded = len(c.demands)
	for _, tree := range c.bands.Trees {
		c.judgeBand(tree.Root)
	}
}

func (c *Cluster) addToBands(d *Demand) {
	d.rung, d.judged = c.bands.NewLeaf(d.series, int64(d.request.Memory), band{clock: fitClock{current: stopped}, demand: d}), false
	if c.bands.Add(d.rung); d.rung.Parent != nil {
		d.rung.Parent.Value = band{clock: fitClock{current: stopped}, split: true}
		forgetAbove(d.rung.Parent.Parent)
	}
	d.clock.set(stopped, c.now)
	d.clock.spent.add(sumAbove(d.rung, c.now), -1)
}

func (c *Cluster) removeFromBands(d *Demand) {
	d.clock.set(fits, c.now) // held jobs go by it too, whatever it says
	d.clock.spent.add(sumAbove(d.rung, c.now), +1)
	fork := d.rung.Parent
	if heir := c.bands.Remove(d.rung); heir != nil {
		heir.Value.clock.spent.add(fork.Value.clock.read(c.now), +1)
		forgetAbove(heir.Parent)
	}
	d.rung = nil
}

func (c *Cluster) judgeBand(n *rung) {
	f := c.shapeFit(n.Least.Value.demand)
	if n.IsLeaf() || f == c.shapeFit(n.Most.Value.demand) {
		c.runClock(n, f)
		return
	}
	n.Value.clock.set(stopped, c.now)
	n.Value.split = true
	c.judgeBand(n.Low)
	c.judgeBand(n.High)
}

// runClock sets n's clock, and stops those below it.
func (c *Cluster) runClock(n *rung, f fit) {
	if n.Value.clock.set(f, c.now); n.Value.split {
		n.Value.split = false
		c.runClock(n.Low, stopped)
		c.runClock(n.High, stopped)
	}
}

// forgetAbove notes that the jobs below n, which may be nil, have changed.
func forgetAbove(n *rung) {
	for ; n != nil && n.Value.known; n = n.Parent {
		n.Value.known = false
	}
}
