package slurm

import "dryrack.example/dryrack/sim"

// mainPass walks the queue and starts what fits now. The first job that does not
// fit closes its partition and withdraws those nodes from all others.
// It reports whether a job started.
func (s *state) mainPass(now seconds, wholeQueue bool) bool {
	const closed = -1
	copy(s.open, s.all)
	s.removeCleaning(s.open, now)
	clear(s.looked)
	i, depth, started, left := 0, 0, 0, len(s.partitions)
	for ; i < len(s.queue) && left > 0; i++ {
		e := &s.queue[i]
		partition := e.shape.demand.Partition()
		if s.looked[partition] == closed {
			continue
		}
		if depth++; !wholeQueue && depth > s.queueDepth || reached(started, s.maxMain) {
			break
		}
		s.looked[partition]++
		blocked := false
		if s.fitsNow(e.shape, s.open) {
			s.choose(e.shape, s.open, -1)
			s.start(e)
			started++
		} else if blocked = s.mayReserve(e, now); blocked {
			s.open.RemoveAll(s.partitions[partition])
			if s.builtin || i == started { // it is next, so once it fits it waits only for a pass
				s.explain(e, sim.SchedulerCycle)
			}
		}
		if blocked || reached(s.looked[partition], s.partitionDepth) {
			s.looked[partition] = closed
			left--
		}
	}
	if started > 0 {
		s.sweep(i)
	}
	return started > 0
}

// reached reports whether count has reached a cap, of which 0 is none.
func reached(count, limit int) bool { return limit > 0 && count >= limit }
