package measure

import (
	"math"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
)

// checkpoints is how many times, evenly spread over the submissions, the backlog is taken.
const checkpoints = 256

// backlog follows the waiting work, in seconds for which it would fill the whole cluster.
type backlog struct {
	first, last models.Time
	// change holds, for each checkpoint, how the backlog differs from the one before.
	change  [checkpoints + 1][resourceKinds]float64
	offered [resourceKinds]float64
	// waiting counts the jobs that were still waiting at the last submission.
	waiting int
}

const resourceKinds = 3

func (b *backlog) add(submit, start models.Time, need models.Resources, run float64, has models.Resources) {
	from, to := b.checkpointAt(submit), b.checkpointAt(start)
	if to == checkpoints {
		b.waiting++
	}
	for kind, share := range [resourceKinds]float64{
		float64(need.GPUs) / float64(max(has.GPUs, 1)),
		float64(need.CPUs) / float64(max(has.CPUs, 1)),
		float64(need.Memory) / float64(max(has.Memory, 1)),
	} {
		b.offered[kind] += share * run
		if from != to {
			b.change[from][kind] += share * run
			b.change[to][kind] -= share * run
		}
	}
}

// checkpointAt returns the first checkpoint from t on. The last is at the last submission.
func (b *backlog) checkpointAt(t models.Time) int {
	if t > b.last {
		return checkpoints
	}
	passed := float64(t-b.first) / float64(max(b.last-b.first, 1))
	return min(max(int(math.Ceil(passed*checkpoints))-1, 0), checkpoints-1)
}

// summarise judges by the scarcest resource. A trace cannot show a queue growing for ever, so overload
// is a backlog at the last submission that is large beside the work submitted, and is not going down.
func (b *backlog) summarise(s *results.Summary) {
	const (
		fewestJobs = 10
		// A cluster asked for more than it has is overloaded by a smaller backlog than one that wastes what it has.
		shareIfFull, shareIfNot = 0.02, 0.10
	)
	var now [resourceKinds]float64
	var halves [2]float64
	var peak, final float64
	for i, change := range b.change[:checkpoints] {
		final = 0
		for kind := range now {
			now[kind] += change[kind]
			final = max(final, now[kind])
		}
		peak = max(peak, final)
		halves[2*i/checkpoints] += final
	}
	if b.waiting == 0 {
		final = 0 // not the sums' rounding error
	}
	work, span := max(b.offered[0], b.offered[1], b.offered[2]), b.last.Sub(b.first).Seconds()
	s.OfferedLoad, s.PeakBacklog, s.FinalBacklog = results.Figure(work/span), results.Figure(peak), results.Figure(final)
	s.Overloaded = span > 0 && b.waiting >= fewestJobs &&
		(work > span && final > shareIfFull*work || halves[1] > halves[0] && final > shareIfNot*work)
}
