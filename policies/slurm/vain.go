package slurm

// tally bounds from above how many of the window's nodes are usable now or come in the first part of a view's ready list.
type tally struct{ most, upTo int }

// inVain reports whether too few of the window's nodes are ready for sh by the retry time, so that
// the trial would only lead to the next. In a deep queue most trials are such. The time must not move back.
func (b *backfill) inVain(sh *shape, retry seconds, t *tally) bool {
	v, w := &sh.views[len(sh.views)-1], &b.unreserved
	if v.room != nil || retry == never {
		return false
	}
	if sh.readyUpTo != b.changes() {
		b.refreshUsable(sh)
		b.refreshReady(sh)
	}
	t.most, w.gained = t.most+w.gained, 0
	far := false
	for ; t.upTo+stride <= len(v.ready) && v.ready[t.upTo+stride-1].end <= retry; far = true {
		t.upTo += stride
	}
	if !far {
		if t.add(v, w, retry); t.most < v.atLeast {
			return true
		}
	}
	t.upTo -= t.upTo % stride
	t.most = v.prefix(t.upTo / stride).CountBoth(w.nodes)
	t.add(v, w, retry)
	return t.most < v.atLeast
}

// add counts on to the nodes that are ready by then.
func (t *tally) add(v *view, w *window, by seconds) {
	for ; t.upTo < len(v.ready) && v.ready[t.upTo].end <= by; t.upTo++ {
		if w.nodes.Has(int(v.ready[t.upTo].node)) {
			t.most++
		}
	}
}
