// Package tiresias holds the preemptive policies of Gu et al. (NSDI 2019): two-dimensional least attained service,
// its Gittins form, and the baseline SRSF. It leaves out the paper's choice of placement by model.
package tiresias

import (
	"container/heap"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

// An entry's Level is its queue, and its Tie its place in that.
type entry = board.Entry[job]

type job struct {
	// forgiven is the run time before its last promotion, and waited the waiting since then or since it first ran.
	forgiven, waited time.Duration
	stopped          models.Time
	// alarm numbers its one alarm that counts.
	alarm int
}

// front is below the Tie of any waiting job: after a pass, the running ones lead their queue.
const front = -(1 << 52)

type policy struct {
	board      board.Board[job]
	thresholds []float64 // GPU-seconds
	promote    float64
	interval   time.Duration
	gittins    *gittins // nil for least attained service

	turn    float64 // counts up, to give places
	alarms  alarms
	wake    models.Time
	rung    []*entry
	unknown []*sim.Job // those that came since the last pass, with an interval
}

// New returns Tiresias with least attained service. Its parameters are preset, thresholds, promote and interval.
func New(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "tiresias", Values: parameters}
	p := read(&r)
	return p, r.Err
}

func read(r *param.Reader) *policy {
	p := &policy{}
	switch r.Choice("preset", "reference", "paper", "pollux") {
	case "reference":
		p.thresholds = []float64{3250, 7200}
	case "paper":
		p.thresholds = []float64{3200}
	default:
		p.thresholds, p.interval = []float64{57600}, time.Minute
	}
	p.thresholds = r.Numbers("thresholds", p.thresholds)
	if !slices.IsSorted(p.thresholds) || len(slices.Compact(slices.Clone(p.thresholds))) < len(p.thresholds) {
		r.Fail("thresholds", errors.New("must rise"))
	}
	p.promote, p.interval = r.Number("promote", 0, 0, 1e6), r.Duration("interval", p.interval, 0)
	p.board.Joined, p.board.Left, p.board.Started, p.board.Stopped = p.joined, p.left, p.started, p.stopped
	return p
}

func (p *policy) Schedule(c *sim.Cluster) {
	p.board.Sync(c)
	now := c.Now()
	if p.interval > 0 && p.deferPass(c) {
		return
	}
	for p.rung = p.rung[:0]; len(p.alarms) > 0 && p.alarms[0].at <= now; heap.Pop(&p.alarms) {
		if a := &p.alarms[0]; a.live() {
			p.rung = append(p.rung, a.entry)
		}
	}
	slices.SortFunc(p.rung, func(a, b *entry) int { return a.Job.Index() - b.Job.Index() })
	for _, e := range p.rung {
		p.requeue(e)
	}
	if p.gittins != nil {
		p.gittins.update(&p.board)
	}
	for _, d := range p.board.Changed() {
		d.Pass()
	}
	for _, e := range p.rung {
		if e.Running() && e.Tie > 0 {
			p.started(e)
		}
	}
	for len(p.alarms) > 0 && !p.alarms[0].live() {
		heap.Pop(&p.alarms)
	}
	if len(p.alarms) > 0 {
		p.wakeAt(p.alarms[0].at)
	}
}

// deferPass reports whether now lies between two passes.
func (p *policy) deferPass(c *sim.Cluster) bool {
	if time.Duration(c.Now())%p.interval != 0 {
		for _, j := range c.Arrived() {
			c.Wait(j, sim.SchedulerCycle)
			p.unknown = append(p.unknown, j)
		}
		p.wakeAt(c.Now())
		return true
	}
	for _, j := range p.unknown {
		if j.State() == sim.Pending {
			c.Wait(j, sim.Priority)
		}
	}
	p.unknown = p.unknown[:0]
	return false
}

func (p *policy) wakeAt(t models.Time) {
	c := p.board.C
	if p.interval > 0 {
		t = t.Add((p.interval - time.Duration(t)%p.interval) % p.interval)
	}
	if t > c.Now() && (p.wake <= c.Now() || t < p.wake) {
		p.wake = t
		c.WakeAt(t)
	}
}

func (p *policy) place() float64 {
	p.turn++
	return p.turn
}

func (p *policy) joined(e *entry) {
	e.Level, e.Tie = p.queueOf(e), p.place()
	p.gittins.rank(e)
}

func (p *policy) left(e *entry) {
	e.Data.alarm++
	p.gittins.learn(e)
}

// untilDemoted returns how long e must still run to leave that queue.
func (p *policy) untilDemoted(e *entry, queue int) time.Duration {
	return ceiling(p.thresholds[queue]*1e9/e.Size) - (e.Job.Ran() - e.Data.forgiven)
}

func ceiling(nanoseconds float64) time.Duration {
	return time.Duration(math.Ceil(min(nanoseconds, 1<<62)))
}

func (p *policy) queueOf(e *entry) (queue int) {
	for queue < len(p.thresholds) && p.untilDemoted(e, queue) <= 0 {
		queue++
	}
	return queue
}

func (p *policy) started(e *entry) {
	now := p.board.C.Now()
	if e.Tie = front + p.place(); e.Data.stopped > 0 {
		e.Data.waited, e.Data.stopped = e.Data.waited+now.Sub(e.Data.stopped), 0
	}
	if e.Data.alarm++; e.Level < len(p.thresholds) {
		heap.Push(&p.alarms, alarm{now.Add(p.untilDemoted(e, e.Level)), e, e.Data.alarm})
	}
}

func (p *policy) stopped(e *entry) {
	now := p.board.C.Now()
	if e.Tie < 0 { // it was ahead of all that wait, and stays so
		e.Tie = -p.place()
	}
	e.Data.stopped = now
	if e.Data.alarm++; e.Level > 0 && p.promote > 0 {
		wait := ceiling(p.promote*float64(e.Job.Ran()-e.Data.forgiven)) - e.Data.waited
		// A job that is overdue as it stops would otherwise take back its place within the same instant.
		heap.Push(&p.alarms, alarm{now.Add(max(wait, time.Second)), e, e.Data.alarm})
	}
}

// requeue demotes a running job, or promotes a waiting one. Either goes to the tail of its new queue.
func (p *policy) requeue(e *entry) {
	c := p.board.C
	if !e.Running() {
		// The coming restart is forgiven too, or a dear one could use up the first queue every time.
		e.Data.forgiven, e.Data.waited, e.Data.stopped = e.Job.Ran()+c.RestartCost(), 0, c.Now()
	}
	e.Domain.Rerank(e, board.Rank{Level: p.queueOf(e), Key: e.Key, Tie: p.place()})
	e.Domain.Touch()
}

func (p *policy) Report() []string {
	name, queues := "Tiresias", "one queue"
	if p.gittins != nil {
		name = "Gittins"
	}
	var at []string
	for _, t := range p.thresholds {
		at = append(at, strconv.FormatFloat(t, 'f', -1, 64))
		queues = "queues split at " + strings.Join(at, " and ") + " GPU-seconds"
	}
	if p.promote > 0 {
		queues += fmt.Sprintf(", promotion after waiting %g times the time run", p.promote)
	}
	if p.interval > 0 {
		queues += fmt.Sprintf(", a pass every %g s", p.interval.Seconds())
	}
	return slices.Concat([]string{fmt.Sprintf("%s: %s.%s", name, queues, p.board.FreeRestarts())}, p.gittins.report(), p.board.Fallbacks())
}

// alarm is when a job is to change its queue.
type alarm struct {
	at     models.Time
	entry  *entry
	number int
}

func (a *alarm) live() bool { return a.number == a.entry.Data.alarm }

type alarms []alarm

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].at < h[j].at }
func (h alarms) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *alarms) Push(x any)        { *h = append(*h, x.(alarm)) }

func (h *alarms) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
