// Package share divides links among flows by max-min fairness. It does not know
// what a link is, or in what unit a rate is, and it has no clock.
//
// All rates rise together. A flow stops rising at its own limit, or when one of
// its links is full. Work is done only on links that hold a flow back.
package share

import (
	"math"

	"dryrack.example/dryrack/sim/internal/timers"
)

// Link is a link's number in its Network.
type Link int32

// Use says that a flow at rate r takes Weight*r of Link's capacity.
type Use struct {
	Link   Link
	Weight float64
}

// Flow is embedded in whatever it belongs to. Its zero value is in no network.
type Flow[T any] struct {
	Owner T
	// rate is what Solve last reported, and trial is what the links' loads count.
	rate, trial, limit float64
	uses               []use
	visit              uint64
	added, fresh       bool
	frozen             bool
}

type use struct {
	Use
	place int32 // among the link's users
}

type user[T any] struct {
	flow *Flow[T]
	use  int32
}

type link[T any] struct {
	capacity, load float64
	users          []user[T]
	// binding says that it held a flow below its limit when it was last solved.
	binding bool
	visit   uint64
	// stale says that a user was settled after its level was found.
	stale bool
	timer timers.Timer[*link[T]]
}

// Network is a set of links and the flows on them. Its zero value is empty.
type Network[T any] struct {
	links []*link[T]
	// stirredLinks and stirredFlows are what changed since the last Solve.
	stirredLinks []*link[T]
	stirredFlows []*Flow[T]
	visit        uint64
	// region and flows are what Solve is working on.
	region  []*link[T]
	flows   []*Flow[T]
	levels  timers.Heap[*link[T]]
	changed []*Flow[T]
}

// Rate returns f's rate as of the last Solve.
func (f *Flow[T]) Rate() float64 { return f.rate }

// AddLink returns a new link. A capacity of 0 stops its flows.
func (n *Network[T]) AddLink(capacity float64) Link {
	l := &link[T]{capacity: capacity}
	l.timer.Owner = l
	n.links = append(n.links, l)
	return Link(len(n.links) - 1)
}

// SetCapacity changes a link's capacity.
func (n *Network[T]) SetCapacity(id Link, capacity float64) {
	l := n.links[id]
	if l.capacity = capacity; l.binding || l.overfull() {
		n.stirredLinks = append(n.stirredLinks, l)
	}
}

// Load returns how much of a link was in use as of the last Solve.
func (n *Network[T]) Load(id Link) float64 { return n.links[id].load }

// Binding reports whether a link held a flow back as of the last Solve.
func (n *Network[T]) Binding(id Link) bool { return n.links[id].binding }

// Add puts f on its links, with a finite limit to its rate. A flow that is there already
// takes the new limit and links. Uses are copied, and those without weight are dropped.
func (n *Network[T]) Add(f *Flow[T], limit float64, uses []Use) {
	n.Remove(f)
	f.limit, f.added, f.fresh = limit, true, true
	for _, u := range uses {
		if u.Weight > 0 {
			l := n.links[u.Link]
			l.users = append(l.users, user[T]{f, int32(len(f.uses))})
			f.uses = append(f.uses, use{u, int32(len(l.users) - 1)})
		}
	}
	n.stirredFlows = append(n.stirredFlows, f)
}

// Remove takes f off its links.
func (n *Network[T]) Remove(f *Flow[T]) {
	for i := range f.uses {
		u := f.uses[i]
		l := n.links[u.Link]
		last := len(l.users) - 1
		moved := l.users[last]
		moved.flow.uses[moved.use].place = u.place
		l.users[u.place], l.users[last] = moved, user[T]{}
		l.users = l.users[:last]
		l.load -= u.Weight * f.trial
		if last == 0 {
			l.load, l.binding = 0, false // so that rounding does not build up
		} else if l.binding {
			n.stirredLinks = append(n.stirredLinks, l)
		}
	}
	f.uses, f.rate, f.trial, f.added = f.uses[:0], 0, 0, false
}

// Rounding may overfill a link by this share, and a rate that moves by less has not changed.
const tolerance = 1e-9

func (l *link[T]) overfull() bool { return l.load > l.capacity*(1+tolerance) }

// Solve returns the flows that were added, and those whose rate changed, since it was last called.
// The slice is good until the next call.
func (n *Network[T]) Solve() []*Flow[T] {
	n.changed = n.changed[:0]
	if len(n.stirredFlows)+len(n.stirredLinks) == 0 {
		return n.changed
	}
	n.visit++
	n.region, n.flows = n.region[:0], n.flows[:0]
	for _, f := range n.stirredFlows {
		if f.added {
			n.take(f)
		}
	}
	for _, l := range n.stirredLinks {
		n.include(l)
	}
	n.stirredFlows, n.stirredLinks = n.stirredFlows[:0], n.stirredLinks[:0]
	// Links with room to spare are left out, until a trial overfills one.
	for links, flows, again := 0, 0, true; again; again = len(n.region) > links {
		links, flows = n.spread(links, flows)
		n.fill()
		for _, f := range n.flows {
			for _, u := range f.uses {
				if l := n.links[u.Link]; l.overfull() {
					n.include(l)
				}
			}
		}
	}
	for _, f := range n.flows {
		if f.fresh || math.Abs(f.trial-f.rate) > tolerance*f.rate {
			f.rate, f.fresh = f.trial, false
			n.changed = append(n.changed, f)
		}
	}
	return n.changed
}

func (n *Network[T]) take(f *Flow[T]) {
	if f.visit != n.visit {
		f.visit, n.flows = n.visit, append(n.flows, f)
	}
}

func (n *Network[T]) include(l *link[T]) {
	if l.visit != n.visit {
		l.visit, n.region = n.visit, append(n.region, l)
	}
}

// spread takes in all that binding links join to the region, given how many links and flows it has looked at.
func (n *Network[T]) spread(links, flows int) (int, int) {
	for links < len(n.region) || flows < len(n.flows) {
		for ; links < len(n.region); links++ {
			for _, u := range n.region[links].users {
				n.take(u.flow)
			}
		}
		for ; flows < len(n.flows); flows++ {
			for _, u := range n.flows[flows].uses {
				if l := n.links[u.Link]; l.binding {
					n.include(l)
				}
			}
		}
	}
	return links, flows
}
