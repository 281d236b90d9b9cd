package sim

import (
	"slices"
	"sort"
	"time"

	"dryrack.example/dryrack/models"
)

// queue keeps jobs in order, in small blocks, so that inserting and removing
// stay cheap with 100,000 waiting and a search by time limit can skip blocks.
type queue struct {
	link   int // which of a job's blocks is this queue's
	blocks []*block
	// spans holds for the first few runs of spanSize blocks what shortest does for a block.
	spans []time.Duration
}

const (
	clusterLink = iota
	demandLink
)

const blockSize, spanSize = 64, 16

type block struct {
	entries []entry
	// shortest is no more than the least limit in the block. A search that fails makes it exact.
	shortest time.Duration
}

type entry struct {
	job   *Job
	limit time.Duration
}

// order is the policy's queue order; nil is the order of joining.
type order func(a, b *Job) int

func (o order) before(a, b *Job) bool {
	if o != nil {
		if c := o(a, b); c != 0 {
			return c < 0
		}
	}
	return a.turn < b.turn
}

func (b *block) last() *Job { return b.entries[len(b.entries)-1].job }

// Only a queue's sole block is ever empty: it is kept for reuse.
func (q *queue) empty() bool { return len(q.blocks) == 0 || len(q.blocks[0].entries) == 0 }

// locate returns the place of the first job that comes after j in a queue that is not empty.
func (q *queue) locate(j *Job, o order) (blockAt, entryAt int) {
	if o.before(j, q.blocks[0].entries[0].job) {
		return 0, 0
	}
	last := len(q.blocks) - 1
	if !o.before(j, q.blocks[last].last()) {
		return last, len(q.blocks[last].entries)
	}
	blockAt = sort.Search(last, func(i int) bool { return o.before(j, q.blocks[i].last()) })
	entries := q.blocks[blockAt].entries
	return blockAt, sort.Search(len(entries), func(i int) bool { return o.before(j, entries[i].job) })
}

func (q *queue) insert(j *Job, o order) {
	if len(q.blocks) == 0 {
		q.blocks = append(q.blocks, &block{})
	}
	blockAt, limit := len(q.blocks)-1, j.Limit()
	b := q.blocks[blockAt]
	if len(b.entries) == 0 || o == nil && b.last().turn < j.turn {
		b.entries = append(b.entries, entry{j, limit})
	} else {
		var entryAt int
		blockAt, entryAt = q.locate(j, o)
		b = q.blocks[blockAt]
		b.entries = slices.Insert(b.entries, entryAt, entry{j, limit})
	}
	b.shortest, j.blocks[q.link] = min(b.shortest, limit), b
	if span := blockAt / spanSize; span < len(q.spans) {
		q.spans[span] = min(q.spans[span], limit)
	}
	if len(b.entries) < blockSize {
		return
	}
	q.spans = q.spans[:min(len(q.spans), blockAt/spanSize)]
	upper := &block{entries: append(make([]entry, 0, blockSize), b.entries[blockSize/2:]...)}
	for _, e := range upper.entries {
		e.job.blocks[q.link] = upper
	}
	b.entries = slices.Delete(b.entries, blockSize/2, blockSize)
	q.blocks = slices.Insert(q.blocks, blockAt+1, upper)
}

func (q *queue) remove(j *Job) {
	b := j.blocks[q.link]
	j.blocks[q.link] = nil
	last := len(b.entries) - 1
	if b.entries[last].job != j { // a job that starts at once is the last
		at := slices.IndexFunc(b.entries, func(e entry) bool { return e.job == j })
		copy(b.entries[at:], b.entries[at+1:])
	}
	b.entries[last].job, b.entries = nil, b.entries[:last]
	if last == 0 && len(q.blocks) > 1 {
		at := slices.Index(q.blocks, b)
		q.blocks, q.spans = slices.Delete(q.blocks, at, at+1), q.spans[:min(len(q.spans), at/spanSize)]
	}
}

// next returns the first pending job behind after (nil for the front) whose limit is at most limit.
func (q *queue) next(after *Job, limit time.Duration, o order) *Job {
	if q.empty() {
		return nil
	}
	first := q.blocks[0].entries[0]
	if first.limit <= limit && first.job.state == Pending && (after == nil || o == nil && after.turn < first.job.turn) {
		return first.job
	}
	if len(q.blocks) == 1 && q.blocks[0].shortest > limit {
		return nil
	}
	return q.search(after, limit, o)
}

// search is next in full, for a queue that is not empty.
func (q *queue) search(after *Job, limit time.Duration, o order) *Job {
	blockAt, from := 0, 0
	if after != nil {
		blockAt, from = q.locate(after, o)
	}
	for ; blockAt < len(q.blocks); blockAt, from = blockAt+1, 0 {
		if from == 0 && blockAt%spanSize == 0 && blockAt+spanSize <= len(q.blocks) && q.rulesOut(blockAt/spanSize, limit) {
			blockAt += spanSize - 1
		} else if b := q.blocks[blockAt]; b.shortest <= limit {
			shortest := models.Unlimited
			for i, e := range b.entries {
				if e.limit <= limit && i >= from && e.job.state == Pending {
					return e.job
				}
				shortest = min(shortest, e.limit)
			}
			b.shortest = shortest
		}
	}
	return nil
}

// rulesOut reports whether no job of a whole span of blocks has a limit of at most that.
func (q *queue) rulesOut(span int, limit time.Duration) bool {
	for len(q.spans) <= span {
		q.spans = append(q.spans, 0)
	}
	if q.spans[span] <= limit && limit != models.Unlimited {
		q.spans[span] = models.Unlimited
		for _, b := range q.blocks[span*spanSize:][:spanSize] {
			q.spans[span] = min(q.spans[span], b.shortest)
		}
	}
	return q.spans[span] > limit
}

// walk yields the pending jobs in order.
func (q *queue) walk(yield func(*Job) bool) {
	for _, b := range q.blocks {
		for _, e := range b.entries {
			if e.job.state == Pending && !yield(e.job) {
				return
			}
		}
	}
}
