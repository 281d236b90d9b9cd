package slurm

// try starts e, reserves nodes for it and reports so, or drops it for this pass.
func (b *backfill) try(e *entry, sh *shape) bool {
	counted, ready, fit, released := false, tally{}, never, -1
	b.unreserved.forget()
	for trial, slot := b.now, 0; ; {
		retry, retrySlot := b.narrow(e, trial, slot)
		if !counted && b.candidates.Count() >= sh.nodes {
			b.tested, counted = b.tested+1, true
		}
		if counted && trial > b.now && !b.thorough && b.inVain(sh, retry, &ready) {
			trial, slot = retry, retrySlot
			continue
		}
		if counted && (b.unreserved.changed || len(b.reservations) > 0 || b.thorough) {
			fit, released = b.earliestFit(e, sh)
			b.unreserved.changed = false
		}
		start := fit
		if start < trial {
			start, b.raised = trial, true
		}
		switch {
		case start == b.now:
			return b.startNow(e)
		case start > retry:
			trial, slot = retry, retrySlot
			continue
		case start > b.now+b.window:
			b.steadyBefore(start - b.window)
			b.noteDrop(e, sh, counted)
			return false
		case !b.mayReserve(e, b.now) || e.qos != nil && e.qos.NoReserve || reached(b.reserved[e.partition.number], b.partitionReserve):
			return false
		case released < 0:
			b.choose(e, sh, b.atOnce, -1)
		default:
			b.choose(e, sh, b.candidates, released)
		}
		from, to := b.span(e, start)
		b.steadyFor(from, to)
		// As in Slurm, advance reservations count only from the trial time, so this one may run into one.
		if !b.plan.clashes(b.selector.chosen, b.unreserved.beyond, from, to) {
			return b.reserve(e, start, from, to)
		}
		trial, slot = start, b.plan.slotAt(start)
	}
}

// narrow sets the candidates for e at the trial time, which lies in that slot. It returns the retry time, or never, and its slot.
func (b *backfill) narrow(e *entry, trial seconds, slot int) (retry seconds, retrySlot int) {
	b.unreserved.slide(&b.plan, b.within, slot, trial+e.limit)
	beyond := b.unreserved.beyond
	b.candidates, retrySlot = b.unreserved.nodes, b.plan.nextGain(b.within, slot, min(beyond+2, b.plan.slots()))
	if trial == b.now && beyond < b.plan.slots() {
		b.steadyBefore(b.plan.edges[beyond] - e.limit)
	}
	if retrySlot == 0 && b.version >= roundsEndsUp && beyond+1 < b.plan.slots() {
		retrySlot = beyond + 1
	}
	if retry = never; retrySlot > 0 {
		retry = b.plan.edges[retrySlot]
	}
	if len(b.reservations) > 0 {
		b.candidates = append(b.spare[:0], b.candidates...)
		if r := b.bar(b.candidates, e, trial, trial+e.limit); r != nil && r.end < retry && r.end <= b.now+b.window {
			retry, retrySlot = r.end, b.plan.slotAt(r.end)
		}
	}
	return retry, retrySlot
}

// span returns the rounded times of a reservation for e.
func (b *backfill) span(e *entry, start seconds) (from, to seconds) {
	if from, to = b.floor(start), b.floor(start+e.limit); b.version >= roundsEndsUp {
		to = roundUp(start+e.limit, b.resolution)
	}
	return from, max(to, from+b.resolution)
}

// earliestFit returns when sh fits on the candidates, or never, and the last job released by then.
func (b *backfill) earliestFit(e *entry, sh *shape) (start seconds, released int) {
	if b.fitsNow(sh, b.candidates) {
		b.atOnce.SetBoth(b.candidates, b.clean)
		if b.spareSuspended(b.atOnce, e); b.fitsNow(sh, b.atOnce) {
			return b.now, -1
		}
	}
	if released = b.lastReleased(sh, b.candidates); released < 0 {
		return never, -1
	}
	last := released
	if b.version >= startsOnOwnNodes {
		b.choose(e, sh, b.candidates, released)
		for last > 0 && !b.running[last].on(b.selector.chosen) {
			last--
		}
	}
	r := b.running[last]
	if start = r.end; start <= b.now {
		start = max(start+b.killWait+r.entry.partition.overTime, b.now+1)
	}
	return start, released
}
