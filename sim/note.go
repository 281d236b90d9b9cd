package sim

// Note is a scheduler's own account of a job. It is for the record and binds nobody.
type Note struct {
	Kind NoteKind
	Name string
	// Other is the job that stands in the way, or that stopped this one. It may be nil.
	Other *Job
	Text  string
}

// NoteKind says what a note is about.
type NoteKind string

// The kinds.
const (
	// NoteReason names the job's reason to wait as Slurm's squeue would. It holds until the next.
	// Without any, the head of the queue waits for Resources, and the others for its Priority.
	NoteReason NoteKind = "reason"
	// NotePriority has the job's priority as its Name, and the parts as a Text like "age=10 fairshare=200".
	NotePriority NoteKind = "priority"
	// NoteStarted names the pass that started the job.
	NoteStarted NoteKind = "started"
	// NoteStopped says why a job was stopped before its time.
	NoteStopped NoteKind = "stopped"
)

// watch is what the observer has been told of a job.
type watch struct {
	watched bool
	// named says that the policy names the job's reasons itself.
	named bool
	told  *Note
}

// Watched reports whether anyone listens to notes about j, which has not ended.
func (c *Cluster) Watched(j *Job) bool { return j.life != nil && j.watched }

// Note records n about j, if j is watched.
func (c *Cluster) Note(j *Job, n Note) {
	if c.Watched(j) {
		j.named = j.named || n.Kind == NoteReason
		c.note(j, n)
	}
}

func (c *Cluster) note(j *Job, n Note) {
	if !j.watched || c.observer.Noted == nil {
		return
	}
	if n.Kind == NoteReason {
		if j.told != nil && *j.told == n {
			return
		}
		j.told = new(n)
	}
	c.observer.Noted(c.now, j.spec, n)
}

func (c *Cluster) beginWatch(j *Job) {
	if j.watched {
		c.watching++
	}
}

func (c *Cluster) endWatch(j *Job) {
	if j.watched {
		c.watching, j.told = c.watching-1, nil
	}
}

// tellReasons tells the observer of each waiting job whose reason has changed.
func (c *Cluster) tellReasons() {
	head := c.Head()
	for j := range c.queue.walk {
		if !j.watched {
			continue
		}
		c.tellReason(j)
		if j == head && !j.named {
			c.note(j, Note{Kind: NoteReason, Name: "Resources"})
		} else if !j.named {
			c.note(j, Note{Kind: NoteReason, Name: "Priority", Other: head})
		}
	}
}

func (c *Cluster) tellReason(j *Job) {
	if reason := j.wait.reason(j.demand.currentFit()); reason != j.wait.reported && c.observer.ReasonChanged != nil {
		j.wait.reported = reason
		c.observer.ReasonChanged(c.now, j.spec, reason)
	}
}
