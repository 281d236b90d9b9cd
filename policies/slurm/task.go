package slurm

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm/internal/fairshare"
	"dryrack.example/dryrack/policies/slurm/internal/limit"
	"dryrack.example/dryrack/sim"
)

// task is what the controller keeps about a job from its submission to its end.
type task struct {
	job *sim.Job
	// waiting says that its entries belong in the queue.
	waiting     bool
	reason      sim.Reason
	array       *array
	reservation string
	qos         *models.QOS
	// entries has one for each partition in which it could run.
	entries []*entry
	// parked is Slurm's reason why it can never start, if so.
	parked sim.Note
	// counted is the ledger in which it counts as submitted.
	counted *limit.Ledger

	// serial numbers submissions. queued is the submit time, which a requeue renews.
	serial           int
	queued, eligible seconds
	requeued         bool
	run              *runner
}

// entry is a job in one partition's queue.
type entry struct {
	*task
	// over is shape as it would be without the jobs that this one may preempt, or nil.
	shape, over *shape
	// limit is what backfill plans with, which --time-min can put below fullLimit.
	limit, fullLimit seconds
	partition        *partition
	// lane is the partition's number or, past those, that of the job's reservation.
	lane     int
	open     bool // its tasks on a node are not fixed
	priority int64
	// fixed is the part of the priority that does not change while the job waits.
	fixed  float64
	user   *fairshare.Node
	ledger *limit.Ledger
	use    limit.Use
}

// array is what one pass has found of an array's tasks.
type array struct {
	tasks, serial  int
	pass, reserved int
	stuck          bool
	// eligible is when its first task was.
	eligible seconds
}

// newTask works out a job's entries.
func (s *state) newTask(j *sim.Job) *task {
	o := j.Options()
	t := &task{job: j, reason: sim.Priority, queued: s.clock.tick(j.Submit())}
	if s.lanes[o.Reservation] > 0 {
		t.reservation = o.Reservation
	}
	if t.array = s.arrays[o.Array]; t.array == nil {
		s.serials++
		if t.serial = s.serials; o.Array != "" {
			t.array = &array{serial: s.serials}
			s.arrays[o.Array] = t.array
		}
	}
	if t.array != nil {
		t.array.tasks, t.serial = t.array.tasks+1, t.array.serial
	}
	for _, number := range j.Demand().Partitions() {
		t.entries = append(t.entries, s.newEntry(t, s.partitions[number]))
	}
	s.tasks[j] = t
	return t
}

func (s *state) newEntry(t *task, p *partition) *entry {
	j, o := t.job, t.job.Options()
	e := &entry{task: t, shape: s.shapeOf(j.Demand(), class{}), partition: p, lane: cmp.Or(s.lanes[t.reservation], p.number)}
	e.open = s.openTasks || o.OpenTasks
	name := o.QOS
	if s.tree != nil {
		e.user = s.tree.Find(j.Account(), j.User(), p.Name)
		name = cmp.Or(name, fairshare.Inherited(e.user, func(n *fairshare.Node) string { return n.DefaultQOS }))
	}
	if t.qos == nil && len(s.qos) > 0 {
		t.qos = s.qos[strings.ToLower(cmp.Or(name, "normal"))]
	}
	if s.enforceLimits {
		e.ledger = s.book.Ledger(e.user, p.qos, t.qos)
	}
	if e.fullLimit = plannedLimit(j.Limit()); (o.LimitSupplied || j.Limit() == models.Unlimited) && e.ledger != nil {
		e.fullLimit = min(cmp.Or(seconds(e.ledger.MostMinutes())*minute, never), e.fullLimit)
	}
	if e.limit = e.fullLimit; o.MinLimit > 0 {
		e.limit = min(e.limit, plannedLimit(o.MinLimit))
	}
	s.longest = max(s.longest, e.fullLimit)
	e.use = s.useOf(e, j.Demand().Request().Resources, e.shape.fewest, nil)
	if c, evicts := s.classOf(e); evicts {
		e.over = s.shapeOf(j.Demand(), c)
	}
	if s.multifactor {
		for _, part := range s.fixedParts(e) {
			e.fixed += part.points
		}
	}
	return e
}

// useOf returns what e counts for with those resources. Before it has an allocation, only a type that it names counts.
func (s *state) useOf(e *entry, r models.Resources, nodes int, a sim.Allocation) limit.Use {
	u := limit.Use{Resources: r, Nodes: int64(nodes), Minutes: int64(e.limit / minute)}
	if r.GPUs > 0 && (e.ledger != nil || len(e.partition.Billing) > 0 || len(s.priority.tres) > 0) {
		u.Types = map[models.TRES]int64{}
		if named := e.job.Demand().Request().GPUType; a == nil && named != "" {
			u.Types[tresOf(named)] = u.Of(models.TRESGPU)
		}
		for _, share := range a {
			if share.GPUs > 0 {
				u.Types[tresOf(s.hardware.Nodes[share.Node].GPUs[share.Group].Type.Name)] += int64(max(share.GPUs.Whole(), 1))
			}
		}
	}
	u.Billing = int64(s.billing(e.partition, &u))
	return u
}

// vet does what Slurm does with a new job that breaks a rule: it refuses it, or keeps it for ever.
// It reports whether the job was accepted.
func (s *state) vet(t *task, strictly bool) bool {
	var fine []*entry
	var refusal string
	for _, e := range t.entries {
		why, refused := s.objection(e)
		if why.Name == "" {
			fine = append(fine, e)
			continue
		}
		if t.parked = why; refused {
			refusal = why.Text
		}
		if refused && s.enforcePartition == "all" && !e.partition.Closed {
			fine = nil
			break
		}
	}
	if len(fine) > 0 {
		t.entries, t.parked, refusal = fine, sim.Note{}, ""
	}
	if l := t.entries[0].ledger; l != nil && refusal == "" {
		if g := l.Full(1); g != nil && strictly {
			refusal = g.String()
		} else {
			l.Submit(+1)
			t.counted = l
		}
	}
	if refusal != "" {
		s.c.Reject(t.job, refusal)
		s.forget(t)
	}
	return refusal == ""
}

// objection returns why e can never start, if so, and whether that makes Slurm refuse it.
func (s *state) objection(e *entry) (why sim.Note, refused bool) {
	p, q := e.partition, cmp.Or(e.qos, &models.QOS{})
	object := func(name, format string, args ...any) sim.Note {
		return sim.Note{Kind: sim.NoteReason, Name: name, Text: "partition " + p.Name + " " + fmt.Sprintf(format, args...)}
	}
	switch enforced := s.enforcePartition != "no"; {
	case p.Closed:
		return object("PartitionInactive", "accepts no job"), true
	case p.MaxTime > 0 && e.limit > plannedLimit(p.MaxTime) && !q.PartitionTimeLimit:
		return object("PartitionTimeLimit", "allows %d minutes for a job", p.MaxTime/time.Minute), enforced
	case p.MaxNodes > 0 && e.shape.fewest > p.MaxNodes && !q.PartitionMaxNodes:
		return object("PartitionNodeLimit", "allows %d nodes for a job", p.MaxNodes), enforced
	case e.shape.fewest < p.MinNodes && e.job.Demand().Request().Nodes > 0 && !q.PartitionMinNodes:
		return object("PartitionNodeLimit", "needs %d nodes for a job", p.MinNodes), enforced
	case p.Down:
		return object("PartitionDown", "is down"), false
	case len(e.entries) > 1 && !s.couldFit(e.shape, p.nodes):
		return object("BadConstraints", "has no nodes for it"), false
	case e.ledger != nil:
		if g, refused := e.ledger.Alone(&e.use); g != nil {
			return sim.Note{Kind: sim.NoteReason, Name: g.Name, Text: g.String()}, refused
		}
	}
	return sim.Note{}, false
}

// forget lets go of a job that has ended.
func (s *state) forget(t *task) {
	if t.counted != nil {
		t.counted.Submit(-1)
	}
	if t.array != nil {
		if t.array.tasks--; t.array.tasks == 0 {
			delete(s.arrays, t.job.Options().Array)
		}
	}
	delete(s.tasks, t.job)
}

// stopper returns the limit that keeps e from starting now, or nil. One on nodes does not if e fits on those that already count.
func (s *state) stopper(e *entry) *limit.Guard {
	if e.ledger == nil {
		return nil
	}
	g := e.ledger.Stops(&e.use)
	if g != nil && g.Of == models.TRESNode {
		if copy(s.own, e.partition.nodes); e.ledger.OwnNodes(&e.use, s.own) && s.fitsNow(e.shape, s.own) {
			return nil
		}
	}
	return g
}

// keepToLimits narrows nodes to those that e, which no limit stops, may take.
func (e *entry) keepToLimits(nodes bitset.Set) {
	if e.ledger != nil {
		e.ledger.OwnNodes(&e.use, nodes)
	}
}

// during returns what the pass with that number has found of e's array.
func (a *array) during(pass int) *array {
	if a.pass != pass {
		a.pass, a.reserved, a.stuck = pass, 0, false
	}
	return a
}

// nodeLimits returns the ledger of a job that no limit stops, if it keeps the job to some nodes.
func (e *entry) nodeLimits() *limit.Ledger {
	if e.ledger == nil || e.ledger.Stops(&e.use) == nil {
		return nil
	}
	return e.ledger
}
