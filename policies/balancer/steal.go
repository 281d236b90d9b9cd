package balancer

import (
	"slices"

	"dryrack.example/dryrack/sim/device"
)

// thieves is the state of the first iteration's balancing. No GPU has its pieces yet, so any can take them at no extra cost.
type thieves struct {
	// seen is the cost of each byte of each GPU's last sub-task, or 0 before the first.
	seen []float64
	// idle are GPUs that ran out of pieces and found none worth taking.
	idle []int
}

// share lets GPUs that run out of pieces take some from those that are behind.
func (l *locality) share(r *device.Run) {
	for _, e := range r.Ended() {
		g := e.GPU
		for i := len(l.idle) - 1; i >= 0 && len(l.feeders[g].cold.left) > 0 && i >= len(l.idle)-8; i-- {
			if l.steal(r, l.idle[i], g) {
				l.idle = slices.Delete(l.idle, i, i+1)
			}
		}
		if f := &l.feeders[g]; len(f.cold.left) > 0 || f.cold.waves > 1 || slices.Contains(l.idle, g) {
			continue
		}
		victim := g
		for _, v := range l.members {
			if len(l.feeders[v].cold.left) > 0 && (victim == g || l.remaining(v) > l.remaining(victim)) {
				victim = v
			}
		}
		if victim == g || !l.steal(r, g, victim) {
			l.idle = append(l.idle, g)
		}
	}
}

// computing returns the seconds that a GPU would compute for each byte like those that another last had.
func (l *locality) computing(g, like int) float64 {
	if l.seen[like] == 0 {
		return 1 / l.model.speed[g]
	}
	return l.seen[like] / l.model.speed[g]
}

func (l *locality) remaining(g int) float64 {
	f := &l.feeders[g]
	return (float64(len(f.cold.left))*float64(l.piece) + f.flying) * l.computing(g, g)
}

// steal moves pieces from the end of the victim's, if it waits for its multiprocessors and the thief would end them sooner.
func (l *locality) steal(r *device.Run, thief, victim int) bool {
	t, v := &l.feeders[thief], &l.feeders[victim]
	slow, fast := l.computing(victim, victim), max(l.computing(thief, victim), t.delivery)
	if slow <= v.delivery {
		return false
	}
	piece := float64(l.piece)
	start := l.remaining(thief) + l.model.span(thief, 0) + t.launch + t.latency
	// A first wave is copied and computed in turn.
	count := (l.remaining(victim) - start - float64(min(t.cold.each, v.cold.each))*piece*min(l.computing(thief, victim), t.delivery)) / (slow + fast) / piece
	if !v.streaming && l.task.Iterations > 1 { // the input is to stay where it goes
		fits := min(l.model.room[thief], float64(t.reserved-l.task.State)) / (1 + l.task.Carried)
		count = min(count, fits/piece-float64(len(t.own)))
	}
	n := int(min(count, float64(len(v.cold.left)+1)/2))
	if n < 1 || t.reserved == 0 {
		return false
	}
	// In the first iteration the pieces not yet issued are the last of own.
	taken := v.cold.left[len(v.cold.left)-n:]
	t.own, t.cold.left = append(t.own, taken...), append(slices.Clip(t.cold.left), taken...)
	t.slack, t.cold.each = max(t.slack-float64(n)*piece, 0), min(t.cold.each, max(v.cold.each, t.lanes))
	v.own, v.cold.left = v.own[:len(v.own)-n], v.cold.left[:len(v.cold.left)-n]
	t.feed(r)
	return true
}
