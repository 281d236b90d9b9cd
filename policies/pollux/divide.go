package pollux

import "container/heap"

// offer is a size for a job, and the reciprocal of its speed-up there.
type offer struct {
	gpus, cost float64
	choice     int
	stays      bool
}

// bid is a job's offers, by rising size.
type bid struct {
	entry  *entry
	offers []offer
	// won is nil for no GPUs. next is the offer that saves the most cost for each further GPU, which is gain.
	won, next *offer
	gain      float64
}

// divide shares out gpus to make the sum of the costs small. It always takes the step that gains most for each GPU,
// which is the optimum if returns diminish and the steps come out even. The original searches genetically.
func divide(bids []bid, gpus float64) {
	var open auction
	for i := range bids {
		if bids[i].look(gpus) {
			open = append(open, &bids[i])
		}
	}
	for heap.Init(&open); len(open) > 0 && gpus > 0; {
		b := open[0]
		if more := b.next.gpus - b.holds().gpus; more <= gpus+1e-9 {
			b.won, gpus = b.next, gpus-more
		}
		if b.look(gpus) {
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
}

func (b *bid) holds() offer {
	if b.won == nil {
		return offer{cost: 1 / floor}
	}
	return *b.won
}

// look finds the best step of at most gpus, and reports whether there is one.
func (b *bid) look(gpus float64) bool {
	now := b.holds()
	b.next, b.gain = nil, 0
	for i := range b.offers {
		o := &b.offers[i]
		if more := o.gpus - now.gpus; more > 0 && more <= gpus+1e-9 && (now.cost-o.cost)/more > b.gain {
			b.next, b.gain = o, (now.cost-o.cost)/more
		}
	}
	return b.next != nil
}

// auction is a heap with the greatest gain first. A tie goes to a job that runs, and then to the older.
type auction []*bid

func (h auction) Len() int      { return len(h) }
func (h auction) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *auction) Push(x any)   { *h = append(*h, x.(*bid)) }

func (h auction) Less(i, j int) bool {
	a, b := h[i], h[j]
	switch {
	case a.gain != b.gain:
		return a.gain > b.gain
	case a.next.stays != b.next.stays:
		return a.next.stays
	}
	return a.entry.Job.Index() < b.entry.Job.Index()
}

func (h *auction) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
