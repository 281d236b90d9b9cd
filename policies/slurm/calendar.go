package slurm

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// calendar holds the advance reservations that have not ended, by their starts.
type calendar struct {
	reservations []*reservation
	// lanes numbers their names, from past the partitions' numbers.
	lanes map[string]int
	// nextEdge is when the next one begins or ends.
	nextEdge seconds
}

type reservation struct {
	name       string
	start, end seconds
	nodes      bitset.Set
}

func newCalendar(s *site, k clock) calendar {
	c := calendar{lanes: map[string]int{}, nextEdge: -never}
	for _, given := range s.rules.Reservations {
		r := &reservation{given.Name, k.tick(given.Start), k.tick(given.End), bitset.Of(len(s.hardware.Nodes), given.Nodes)}
		if given.End == models.Never {
			r.end = never
		}
		if c.reservations = append(c.reservations, r); c.lanes[r.name] == 0 && r.name != "" {
			c.lanes[r.name] = len(s.partitions) + len(c.lanes)
		}
	}
	slices.SortStableFunc(c.reservations, func(a, b *reservation) int { return cmp.Compare(a.start, b.start) })
	return c
}

// turn drops the reservations that have ended, and reports whether any began or ended since the last turn.
func (c *calendar) turn(now seconds) bool {
	if now < c.nextEdge {
		return false
	}
	c.reservations, c.nextEdge = slices.DeleteFunc(c.reservations, func(r *reservation) bool { return r.end <= now }), never
	for _, r := range c.reservations {
		if c.nextEdge = min(c.nextEdge, r.end); r.start > now {
			c.nextEdge = min(c.nextEdge, r.start)
			break
		}
	}
	return true
}

// active returns the reservation of that name which has begun by now, or nil.
func (c *calendar) active(name string, now seconds) *reservation {
	for _, r := range c.reservations {
		if name == "" || r.start > now {
			break
		}
		if r.name == name && r.end > now {
			return r
		}
	}
	return nil
}

// bar takes out of nodes those that a reservation other than e's own holds in part of from until to.
// It returns the one of those that ends first, or nil.
func (c *calendar) bar(nodes bitset.Set, e *entry, from, to seconds) (first *reservation) {
	for _, r := range c.reservations {
		if r.start >= to {
			break
		}
		if r.end > from && (r.name != e.reservation || r.name == "") && nodes.CountBoth(r.nodes) > 0 {
			if nodes.RemoveAll(r.nodes); first == nil || r.end < first.end {
				first = r
			}
		}
	}
	return first
}

// clearUntil returns the first time from now on at which a reservation other than e's own takes one of nodes.
func (c *calendar) clearUntil(nodes bitset.Set, e *entry) seconds {
	for _, r := range c.reservations {
		if (r.name != e.reservation || r.name == "") && nodes.CountBoth(r.nodes) > 0 {
			return r.start
		}
	}
	return never
}

// confine sets nodes to those of from on which e may ever run, and reports whether its reservation, if it names one, is on.
func (c *calendar) confine(nodes, from bitset.Set, e *entry, now seconds) bool {
	nodes.SetBoth(from, e.partition.nodes)
	if e.reservation == "" {
		return true
	}
	own := c.active(e.reservation, now)
	if own != nil {
		nodes.SetBoth(nodes, own.nodes)
	}
	return own != nil
}
