package simtest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

// Eventful is Random with what a real log adds: dependencies, arrays, begin times, cancellations,
// failures and requeues, exclusive and split jobs, and nodes that drain or go down.
func Eventful(seed uint64) Case {
	c, r := Random(seed), rng.Stream(seed, "events")
	span := time.Duration(c.Jobs[len(c.Jobs)-1].Submit) + 10*time.Minute
	some := func(most time.Duration) time.Duration {
		return (1 + time.Duration(r.Int64N(int64(most/time.Second)))) * time.Second
	}
	for i := range c.Jobs {
		j := &c.Jobs[i]
		if r.IntN(3) == 0 {
			j.Options = randomOptions(r, c.Jobs[:i+1], some(span))
		}
		switch r.IntN(16) {
		case 0:
			j.Fate = &models.Fate{Ending: models.Cancelled, Cancel: j.Submit.Add(some(span))}
		case 1:
			j.Fate = &models.Fate{Ending: models.Failed}
		case 2:
			j.Fate = &models.Fate{Earlier: []models.Attempt{{Duration: some(2 * time.Minute), Ending: models.Requeued}}}
		}
	}
	for range r.IntN(4) {
		from := models.Time(some(span))
		c.Cluster.Outages = append(c.Cluster.Outages, models.Outage{
			From: from, To: from.Add(some(span)), Nodes: []int{r.IntN(len(c.Cluster.Nodes))}, Kills: r.IntN(2) == 0,
		})
	}
	return c
}

// randomOptions returns some for the last of the jobs, which may depend on an earlier one.
func randomOptions(r *rand.Rand, jobs []models.Job, delay time.Duration) *models.Options {
	o, last := &models.Options{}, len(jobs)-1
	switch r.IntN(7) {
	case 0, 1:
		if last == 0 {
			break
		}
		other := &jobs[r.IntN(last)]
		if other.Options == nil {
			other.Options = &models.Options{}
		}
		other.Options.Awaited, o.Dependency = true, pick(r, "afterok:", "afterany:", "afterany:", "afternotok:", "after:")+other.ID
		o.KillInvalid = r.IntN(2) == 0
	case 2:
		o.Throttle = 1 + r.IntN(2)
		o.Array, o.Task = fmt.Sprint("array", o.Throttle), last
	case 3:
		o.Begin = jobs[last].Submit.Add(delay)
	case 4:
		o.Exclusive, o.AllMemory = r.IntN(2) == 0, r.IntN(2) == 0
	case 5:
		o.Splits = true
	default:
		o.NoRequeue, o.OpenTasks, o.Nice = true, true, r.IntN(20)
	}
	return o
}
