package synth

import (
	"cmp"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

// cutBlocks makes blocks that keep series of jobs together, and are yet many enough to be a fair sample.
func (o *original) cutBlocks(wanted int) {
	const longest, leastCount = 32, 200
	o.length = min(max(min(wanted, len(o.jobs))/leastCount, 1), longest)
	work := make([]float64, len(o.jobs))
	for i := range o.jobs {
		if work[i-i%o.length] += o.workOf(&o.jobs[i]); i%o.length == 0 {
			o.blocks = append(o.blocks, i)
		}
	}
	slices.SortStableFunc(o.blocks, func(a, b int) int { return cmp.Compare(work[a], work[b]) })
	rounds := (wanted + len(o.jobs) - 1) / len(o.jobs)
	o.perRound = min((wanted+rounds*o.length-1)/(rounds*o.length), len(o.blocks))
}

// sampler draws jobs. Each round takes evenly spaced blocks, light to heavy, in a random order: a few jobs
// hold most of a trace's work, and a plain random sample would get too many or too few of them.
type sampler struct {
	*original
	random    *rand.Rand
	round     []int
	next, end int
}

func (w *Workload) sampler() *sampler {
	return &sampler{original: w.original, random: rng.Stream(w.seed, "like")}
}

func (s *sampler) draw() int {
	if s.next == s.end {
		if len(s.round) == 0 {
			offset := s.random.IntN(len(s.blocks))
			for i := range s.perRound {
				s.round = append(s.round, s.blocks[(i*len(s.blocks)+offset)/s.perRound])
			}
			s.random.Shuffle(len(s.round), func(a, b int) { s.round[a], s.round[b] = s.round[b], s.round[a] })
		}
		s.next, s.round = s.round[0], s.round[1:]
		s.end = min(s.next+s.length, len(s.jobs))
	}
	s.next++
	return s.next - 1
}

type likeSource struct {
	*Workload
	sampler *sampler
	made    int
	passed  int64
}

func (s *likeSource) Next() (*models.Job, error) {
	if s.made == s.Count {
		return nil, io.EOF
	}
	i := s.sampler.draw()
	if s.made++; s.made > 1 {
		s.passed += s.original.gaps[i]
	}
	from := &s.original.jobs[i]
	j := new(*from)
	j.ID, j.Submit = strconv.Itoa(s.made), models.Time(s.original.rhythm.timeOf(s.passed, max(s.gaps, 1), s.Span))
	stretched := func(d time.Duration) time.Duration {
		if s.Likeness.Stretch == 1 || d == 0 || d == models.Unlimited {
			return d
		}
		return time.Duration(min(max(math.Round(d.Seconds()*s.Likeness.Stretch), 1), longest.Seconds())) * time.Second
	}
	if j.Duration, j.Limit = stretched(j.Duration), stretched(j.Limit); s.made == s.Count {
		j.Duration -= s.excess
	}
	if from.Training != nil {
		t := new(*from.Training)
		if j.Training, t.Estimate = t, stretched(t.Estimate); t.Deadline != 0 {
			t.Deadline = max(j.Submit.Add(stretched(t.Deadline.Sub(from.Submit))), 1)
		}
		if j.Duration != from.Duration {
			t.Steps = math.Ceil(t.Steps * j.Duration.Seconds() / from.Duration.Seconds())
		}
	}
	return j, nil
}
