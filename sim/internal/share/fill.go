package share

import (
	"math"

	"dryrack.example/dryrack/models"
)

// fill gives each flow of the region its fair rate, settling the links from the lowest level up.
// Settling one link only raises the levels of the others, so a stale level is mended when it comes first.
func (n *Network[T]) fill() {
	for _, f := range n.flows {
		f.frozen = false
	}
	for _, l := range n.region {
		l.binding = false
		if level, binds := l.level(); binds {
			n.levels.Set(&l.timer, key(level))
		}
	}
	for n.levels.Next() != models.Never {
		known := n.levels.Next()
		l := n.levels.Pop()
		level, binds := math.Float64frombits(uint64(known)), true
		if l.stale {
			level, binds = l.level()
		}
		switch {
		case !binds:
		case key(level) > n.levels.Next():
			n.levels.Set(&l.timer, key(level))
		default:
			l.binding = true
			for _, u := range l.users {
				if !u.flow.frozen {
					n.freeze(u.flow, min(level, u.flow.limit))
				}
			}
		}
	}
	for _, f := range n.flows {
		if !f.frozen {
			n.freeze(f, f.limit)
		}
	}
	for _, l := range n.region {
		l.load = 0
		for _, u := range l.users {
			l.load += u.flow.uses[u.use].Weight * u.flow.trial
		}
	}
}

// key lets the event queue serve as a heap of levels: numbers from zero up are in the order of their bits.
func key(level float64) models.Time { return models.Time(math.Float64bits(level)) }

// level returns the rate at which l's rising flows would fill it, and whether any would get that far.
// Each round sets aside the flows whose limits are under the last round's level; few rounds are needed.
func (l *link[T]) level() (level float64, binds bool) {
	l.stale = false
	for before := -1; ; {
		left, weight, rising := l.capacity, 0.0, 0
		for _, u := range l.users {
			switch f, w := u.flow, u.flow.uses[u.use].Weight; {
			case f.frozen:
				left -= w * f.trial
			case f.limit <= level:
				left -= w * f.limit
			default:
				weight, rising = weight+w, rising+1
			}
		}
		if rising == 0 || rising == before {
			return level, rising > 0
		}
		level, before = max(level, left/weight), rising
	}
}

func (n *Network[T]) freeze(f *Flow[T], rate float64) {
	for _, u := range f.uses {
		l := n.links[u.Link]
		l.load += u.Weight * (rate - f.trial)
		l.stale = true
	}
	f.trial, f.frozen = rate, true
}
