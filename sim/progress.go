package sim

import (
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/internal/timers"
)

// pace is the progress of a job that does not simply run for its recorded time. Work and times are in nanoseconds.
type pace struct {
	// saved is the work that no failure can undo.
	done, saved float64
	// costs are seconds and GPU-seconds by cause.
	costs, gpuCosts Costs
	extension       time.Duration // of an assumed limit
	// failed says that the last period ended in a failure, and setbacks counts those since the last checkpoint.
	failed   bool
	setbacks int
	futile   int // preemptions since it last got anything done
	frozen   *frozen

	// The rest holds while the job runs.
	legs []Leg
	leg  int
	// left is the leg's time still to come, with nothing else running. It, done and costs hold as of settled.
	left    float64
	settled models.Time
	gpus    float64
	// shared and crowded are the factors by which other jobs slow it, on links and on its GPU. blame is for the first.
	shared, crowded float64
	blame           Cause
	flows           [2]flow
	// deadline and linger are as for Enforcer.
	deadline models.Time
	linger   time.Duration
	turn     timers.Timer[*Job]
	stirred  bool
}

// frozen is where a suspended job was, and the legs that it had still to go.
type frozen struct {
	on   Allocation
	legs []Leg
}

// freeze returns that for the running job j, or nil in a plain replay.
func (c *Cluster) freeze(j *Job) *frozen {
	if !c.pacing.on && j.pace == nil {
		return nil
	}
	f := &frozen{slices.Clone(j.allocation), []Leg{{Rate: linear(j.spec, j.allocation)}}}
	if p := j.pace; p != nil && p.running() {
		p.settle(c.now)
		f.legs = slices.Clone(p.legs[p.leg:])
		f.legs[0].Time = time.Duration(min(max(p.left, 0), 1<<62))
	}
	return f
}

// paceOf returns j's pace, and gives it one if it has so far run as recorded.
func (c *Cluster) paceOf(j *Job) *pace {
	if j.pace != nil {
		return j.pace
	}
	both := make(Costs, 2*causeCount)
	p := &pace{done: float64(j.ran), costs: both[:causeCount:causeCount], gpuCosts: both[causeCount:]}
	for _, period := range j.earlier {
		p.gpus = period.Allocation.GPUs().Float()
		p.book(Computing, float64(period.End.Sub(period.Start)))
	}
	p.turn.Owner, p.flows[0].Owner, p.flows[1].Owner = j, j, j
	j.pace = p
	return p
}

// legsOf appends the legs of j, which is starting.
func (c *Cluster) legsOf(legs []Leg, j *Job) []Leg {
	if p := j.pace; p != nil && p.frozen != nil {
		f := p.frozen
		if p.frozen = nil; slices.Equal(f.on, j.allocation) {
			return append(legs, f.legs...)
		}
	}
	config := &c.config.Pace
	cost := config.RestartCost
	if j.pace != nil && j.pace.failed {
		cost = config.Recovery
	}
	if cost > 0 && len(j.earlier) > 0 {
		legs = append(legs, Leg{Time: cost, Split: c.pacing.restarting()})
	}
	before := len(legs)
	if config.Pacer != nil {
		legs = config.Pacer.Legs(legs, c.stint(j, j.allocation))
	}
	if len(legs) == before {
		legs = append(legs, Leg{Rate: linear(j.spec, j.allocation)})
	}
	return legs
}

// beginLegs sets j, which is starting, on its way. It reports false for a job that will simply run for its recorded time.
func (c *Cluster) beginLegs(j *Job) bool {
	config, legs := &c.config.Pace, c.legsOf(c.pacing.legs[:0], j)
	c.pacing.legs = legs
	c.caches.read(j)
	sharesGPU := config.Crowding != nil && j.spec.GPUs.Fraction() != 0
	if only := &legs[0]; len(legs) == 1 && only.Rate == 1 && only.Split == nil && only.Network == nil && only.Storage == nil && j.pace == nil && !sharesGPU {
		return false
	}
	p := c.paceOf(j)
	p.legs, p.leg, p.left = append(p.legs[:0], legs...), 0, float64(legs[0].Time)
	p.settled, p.gpus, p.shared, p.crowded, p.failed = c.now, j.allocation.GPUs().Float(), 1, 1, false
	if p.deadline, p.linger = c.deadlineOf(j); j.spec.LimitAssumed {
		p.deadline = models.Never
	}
	if sharesGPU {
		c.moveTenant(j, +1)
	}
	c.enterLeg(j)
	c.plan(j) // so that its end is known if the policy stops it again at once
	return true
}

func (p *pace) running() bool { return len(p.legs) > 0 }

func (p *pace) speed() float64 { return p.shared * p.crowded }

func (p *pace) doneAt(now models.Time) float64 {
	if !p.running() {
		return p.done
	}
	return p.done + float64(now.Sub(p.settled))*p.speed()*p.legs[p.leg].Rate
}

// settle books the time since it was last called, at the rate that has held since.
func (p *pace) settle(now models.Time) {
	elapsed, leg := float64(now.Sub(p.settled)), &p.legs[p.leg]
	if elapsed == 0 {
		return
	}
	alone := elapsed * p.speed()
	p.done, p.left, p.settled = p.doneAt(now), p.left-alone, now
	if leg.Split == nil {
		p.book(Computing, alone)
	}
	for cause, share := range leg.Split {
		p.book(Cause(cause), alone*share)
	}
	p.book(p.blame, elapsed*(1-p.shared))
	p.book(SharedGPU, elapsed*p.shared*(1-p.crowded))
}

func (p *pace) book(cause Cause, nanoseconds float64) {
	p.costs[cause] += nanoseconds / 1e9
	p.gpuCosts[cause] += nanoseconds / 1e9 * p.gpus
}

// plan sets the timers of the running job j, which is settled: its end if that falls in this leg, and its next turn.
func (c *Cluster) plan(j *Job) {
	p := j.pace
	end, turn := models.Never, models.Never
	if speed, rate := p.speed(), p.legs[p.leg].Rate; speed > 0 {
		if p.leg+1 < len(p.legs) {
			turn = c.after(p.left, speed)
		}
		if rate > 0 {
			if end = c.after(float64(j.length())-p.done, rate*speed); end > turn {
				end = models.Never
			}
		}
	}
	if j.killed = models.Never; p.deadline < end {
		j.killed, end = p.deadline, min(end, max(p.deadline.Add(p.linger), c.now))
	}
	if j.spec.LimitAssumed {
		turn = min(turn, j.due)
	}
	c.ends.Set(&j.end, end)
	if turn < end {
		c.pacing.turns.Set(&p.turn, turn)
	} else {
		c.pacing.turns.Cancel(&p.turn)
	}
}

// after returns when so much is got through at that rate. Unless that is exact it rounds to a
// millisecond, since processors differ in the last digits.
func (c *Cluster) after(nanoseconds, rate float64) models.Time {
	if rate != 1 || nanoseconds != math.Trunc(nanoseconds) || nanoseconds < 1 {
		nanoseconds = max(math.Round(nanoseconds/rate/1e6), 1) * 1e6
	}
	if nanoseconds >= float64(models.Unlimited) {
		return models.Never
	}
	return c.now.Add(time.Duration(nanoseconds))
}

// takeTurns moves on the jobs whose leg is over, and gives more time to those that have reached an assumed limit.
func (c *Cluster) takeTurns() {
	for c.pacing.turns.Next() == c.now {
		j := c.pacing.turns.Pop()
		p := j.pace
		p.settle(c.now)
		if j.spec.LimitAssumed && j.due == c.now {
			more := min(j.Limit(), models.Unlimited-j.Limit())
			p.extension, j.due, c.upset = p.extension+more, j.due.Add(more), true
		}
		if p.leg+1 < len(p.legs) && p.left <= 0.5e6*p.speed() {
			p.leg++
			p.left = float64(p.legs[p.leg].Time)
			c.enterLeg(j)
		}
		c.stir(j)
	}
}

// save keeps the work of j, which has been preempted. A policy that never lets it get past its restart would not end.
func (c *Cluster) save(j *Job) {
	const mostFutile = 10_000
	p := c.paceOf(j)
	if p.done > p.saved {
		p.saved, p.futile, p.setbacks = p.done, 0, 0
	} else if c.now > j.start {
		p.futile++
	}
	if p.futile > mostFutile {
		c.fail(j, "preempted %d times in a row before it got any work done: let it run for longer than a restart takes", mostFutile)
	}
}

// endLegs stops the clock of j, which is giving back its resources.
func (c *Cluster) endLegs(j *Job) {
	p := j.pace
	p.settle(c.now)
	c.leaveLeg(j)
	c.pacing.turns.Cancel(&p.turn)
	if p.legs = p.legs[:0]; c.config.Pace.Crowding != nil {
		c.moveTenant(j, -1)
	}
}

// rewind takes the stopped job j back to that much work, and counts the time of the rest as Lost.
func (p *pace) rewind(to float64) {
	for cause := Computing; cause < Launch && p.done > to; cause++ {
		for _, costs := range []Costs{p.costs, p.gpuCosts} {
			lost := costs[cause] * (p.done - to) / p.done
			costs[cause], costs[Lost] = costs[cause]-lost, costs[Lost]+lost
		}
	}
	p.done, p.saved = to, to
}
