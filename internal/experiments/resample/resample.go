// Package resample makes workloads that a trace's users might as well have submitted, by drawing each user's weeks
// again from that user's own. It keeps the rhythm of days, each user's bursts, and when users come and go.
// It loses what ties users together, such as a deadline that they share.
package resample

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Periods are Count stretches of one Length, in a row. Jobs outside them stay as they are.
type Periods struct {
	From   models.Time
	Length time.Duration
	Count  int
}

// Workload is a sim.Source.
type Workload struct {
	length time.Duration
	left   []placed
	// Jobs is their number, and First and Last the times of the submissions at each end.
	Jobs        int
	First, Last models.Time
}

// placed is a job moved by so many periods.
type placed struct {
	job    *models.Job
	submit models.Time
	by     int
}

// Draw reads all jobs, and returns them redrawn. A seed gives the same draw under any policy and on any cluster.
func Draw(jobs sim.Source, p Periods, seed uint64) (*Workload, error) {
	w := &Workload{length: p.Length}
	// A user's list runs from the first period with a job to the last.
	type history struct {
		name    string
		first   int
		periods [][]*models.Job
	}
	var users []*history
	named := map[string]*history{}
	for {
		j, err := jobs.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		period := int(j.Submit.Sub(p.From) / p.Length)
		if j.Submit < p.From || period >= p.Count || j.Fate != nil && j.Fate.Past != nil || j.Options != nil && j.Options.Reservation != "" {
			w.left = append(w.left, placed{j, j.Submit, 0})
			continue
		}
		h := named[j.User]
		if h == nil {
			h = &history{name: j.User, first: period}
			users, named[j.User] = append(users, h), h
		}
		for len(h.periods) <= period-h.first {
			h.periods = append(h.periods, nil)
		}
		h.periods[period-h.first] = append(h.periods[period-h.first], j)
	}
	for _, h := range users {
		draws := rng.Stream(seed, "resample "+h.name)
		for to := range h.periods {
			from := draws.IntN(len(h.periods))
			for _, j := range h.periods[from] {
				w.left = append(w.left, placed{j, j.Submit + models.Time(to-from)*models.Time(p.Length), to - from})
			}
		}
	}
	slices.SortStableFunc(w.left, func(a, b placed) int { return cmp.Compare(a.submit, b.submit) })
	if w.Jobs = len(w.left); w.Jobs > 0 {
		w.First, w.Last = w.left[0].submit, w.left[w.Jobs-1].submit
	}
	return w, nil
}

// Next implements sim.Source.
func (w *Workload) Next() (*models.Job, error) {
	if len(w.left) == 0 {
		return nil, io.EOF
	}
	p := w.left[0]
	w.left = w.left[1:]
	j := *p.job
	move := func(t *models.Time) {
		if *t > 0 && *t != models.Never {
			*t = max(*t, p.job.Submit) + models.Time(p.by)*models.Time(w.length)
		}
	}
	// Jobs that move together keep their ties. A dependency on one that did not come along counts as met.
	rename := func(id *string) {
		if *id != "" && p.by != 0 {
			*id = strconv.Itoa(p.by) + "~" + *id
		}
	}
	j.Submit = p.submit
	rename(&j.ID)
	if j.Fate != nil {
		j.Fate = new(*j.Fate)
		move(&j.Fate.Cancel)
	}
	if j.Training != nil {
		j.Training = new(*j.Training)
		move(&j.Training.Deadline)
	}
	if j.Options != nil {
		j.Options = new(*j.Options)
		move(&j.Options.Begin)
		rename(&j.Options.Array)
		if list, err := depend.Parse(j.Options.Dependency); err == nil && p.by != 0 {
			for i := range list.Terms {
				rename(&list.Terms[i].Job)
			}
			j.Options.Dependency = list.String()
		}
	}
	return &j, nil
}
