package sim

import (
	"strconv"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
)

// kin keeps what ties jobs to each other: dependencies and array throttles.
type kin struct {
	families  map[string]*family
	namesakes map[[2]string]*namesakes
	throttles map[string]*throttle
}

// family is an awaited job, or all tasks of an awaited array.
type family struct {
	live, unstarted int
	failed          bool
	lastStart       models.Time
	waiters         map[*Job]bool
	inOrder         []*Job
}

// namesakes are a user's jobs of one name, from the oldest that has not ended.
type namesakes struct{ jobs []*Job }

type throttle struct {
	// active holds the tasks that were let into the queue and have not ended.
	active  map[*Job]bool
	waiting []*Job
}

func newKin() kin {
	return kin{map[string]*family{}, map[[2]string]*namesakes{}, map[string]*throttle{}}
}

func (k *kin) join(j *Job, o *models.Options) {
	for _, id := range [...]string{j.ID(), o.Array} {
		if !o.Awaited || id == "" {
			continue
		}
		f := k.families[id]
		if f == nil {
			f = &family{waiters: map[*Job]bool{}}
			k.families[id] = f
		}
		f.live, f.unstarted, j.families = f.live+1, f.unstarted+1, append(j.families, f)
	}
	if key := [2]string{j.User(), o.Name}; o.Name != "" {
		if k.namesakes[key] == nil {
			k.namesakes[key] = &namesakes{}
		}
		j.namesakes = k.namesakes[key]
		j.namesakes.jobs = append(j.namesakes.jobs, j)
	}
}

// judge returns the time from which j's dependency is met, or else a term that is not, and whether it never will be.
func (k *kin) judge(j *Job) (from models.Time, unmet depend.Term, doomed bool) {
	possible := false
	for _, term := range j.after.Terms {
		at, never := k.judgeTerm(j, term)
		switch {
		case at != models.Never && j.after.Any:
			return at, depend.Term{}, false
		case at != models.Never:
			from = max(from, at)
		case never && !j.after.Any:
			return 0, term, true
		case unmet.Kind == "" || !never && !possible:
			unmet = term
		}
		possible = possible || !never
	}
	return from, unmet, unmet.Kind != "" && !possible
}

// judgeTerm returns when the term is met, or Never if that is not known yet.
func (k *kin) judgeTerm(j *Job, term depend.Term) (at models.Time, never bool) {
	if term.Kind == depend.Singleton {
		if j.namesakes == nil || j.namesakes.jobs[0] == j {
			return 0, false
		}
		return models.Never, false
	}
	f := k.families[term.Job]
	if term.Kind == depend.AfterCorr {
		if task := k.families[term.Job+"_"+strconv.Itoa(j.Options().Task)]; task != nil {
			f = task
		}
	}
	switch {
	case f == nil:
		return 0, false
	case term.Kind == depend.After && f.unstarted == 0:
		return f.lastStart.Add(term.Delay), false
	case f.live > 0:
		if !f.waiters[j] {
			f.waiters[j], f.inOrder = true, append(f.inOrder, j)
		}
		return models.Never, false
	case term.Kind == depend.AfterAny || f.failed == (term.Kind == depend.AfterNotOK):
		return 0, false
	}
	return models.Never, true
}

// admit reports whether j's array has room for one more task.
func (k *kin) admit(j *Job, o *models.Options) bool {
	if o.Throttle == 0 {
		return true
	}
	t := k.throttles[o.Array]
	if t == nil {
		t = &throttle{active: map[*Job]bool{}}
		k.throttles[o.Array] = t
	}
	if len(t.active) < o.Throttle {
		t.active[j] = true
	} else if j.throttle == nil {
		t.waiting = append(t.waiting, j)
	}
	j.throttle = t
	return t.active[j]
}

// started notes j's first start, and appends the jobs that may have waited for it.
func (k *kin) started(j *Job, now models.Time, stirred []*Job) []*Job {
	for _, f := range j.families {
		if f.unstarted, f.lastStart = f.unstarted-1, now; f.unstarted == 0 {
			stirred = append(stirred, f.inOrder...)
		}
	}
	return stirred
}

// leave notes j's end, and appends the jobs that may have waited for it. Unless the end is known, its dependants stay held.
func (k *kin) leave(j *Job, stirred []*Job, known bool) []*Job {
	if !j.begun && known {
		stirred = k.started(j, j.demand.cluster.now, stirred)
	}
	for _, f := range j.families {
		if !known {
			break
		}
		if f.live, f.failed = f.live-1, f.failed || j.state != Completed; f.live == 0 {
			stirred, f.inOrder = append(stirred, f.inOrder...), nil
			clear(f.waiters)
		}
	}
	if n := j.namesakes; n != nil {
		for len(n.jobs) > 0 && n.jobs[0].state.Ended() {
			n.jobs[0], n.jobs = nil, n.jobs[1:]
		}
		if len(n.jobs) == 0 {
			delete(k.namesakes, [2]string{j.User(), j.Options().Name})
		} else if known {
			stirred = append(stirred, n.jobs[0])
		}
	}
	if t := j.throttle; t != nil {
		stirred = k.makeRoom(j, t, stirred)
	}
	return stirred
}

// makeRoom gives the place of the ended task j to the next that still waits.
func (k *kin) makeRoom(j *Job, t *throttle, stirred []*Job) []*Job {
	if !t.active[j] {
		return stirred
	}
	delete(t.active, j)
	for len(t.waiting) > 0 {
		next := t.waiting[0]
		if t.waiting = t.waiting[1:]; !next.state.Ended() {
			t.active[next] = true
			return append(stirred, next)
		}
	}
	if len(t.active) == 0 {
		delete(k.throttles, j.Options().Array)
	}
	return stirred
}
