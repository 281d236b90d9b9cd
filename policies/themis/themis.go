// Package themis leases GPUs to the jobs with the worst finish-time fairness, after Mahajan et al. (NSDI 2020).
// It leaves out the paper's auction, whose bids are for bundles of several sizes: a job here has one size.
package themis

import (
	"fmt"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/internal/board"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/sim"
)

type entry = board.Entry[job]

// job is when a job joined, and the policy's presence then.
type job struct {
	joined   models.Time
	presence float64
}

type policy struct {
	rounds board.Rounds[job]
	// size is the cluster's, in the unit of Entry.Size.
	size float64
	// presence is the number of active jobs, summed over the seconds up to last.
	presence float64
	last     models.Time
}

// New returns the policy. Its parameter is lease.
func New(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "themis", Values: parameters}
	p := &policy{}
	p.rounds = board.Rounds[job]{
		Length: r.Duration("lease", 10*time.Minute, time.Second), Crowd: 1024,
		Wanted: func(d *board.Domain[job]) bool { return d.Waiting() > 0 },
		Plan: func(d *board.Domain[job]) {
			for e := range d.All() {
				p.rank(e)
			}
		},
	}
	p.rounds.Joined = func(e *entry) {
		e.Data = job{p.last, p.presence}
		p.rank(e)
	}
	return p, r.Err
}

func (*policy) Oracle() {}

func (p *policy) Schedule(c *sim.Cluster) {
	if p.size == 0 {
		has := c.Hardware().Resources()
		if p.size = has.GPUs.Float(); p.size == 0 {
			p.size = max(has.CPUs.Float(), 1)
		}
	}
	p.presence, p.last = p.presence+float64(float64(p.rounds.Active())*c.Now().Sub(p.last).Seconds()), c.Now()
	p.rounds.Sync(c)
	p.rounds.Run(c)
}

// rank goes by the rho with which the job would end if it missed one lease and then ran to its end.
func (p *policy) rank(e *entry) {
	j, active := e.Job, float64(p.rounds.Active())
	if p.last > e.Data.joined {
		active = (p.presence - e.Data.presence) / p.last.Sub(e.Data.joined).Seconds()
	}
	remaining := j.Remaining()
	shared := float64(p.last.Sub(j.Submit())) + float64(p.rounds.Length) + float64(remaining)
	private := float64(j.Done()+remaining) * max(1, e.Size*active/p.size)
	e.Rank = board.Rank{Key: -shared / private}
}

func (p *policy) Report() []string {
	return append([]string{fmt.Sprintf("Themis without its auction: leases of %g s go to the worst estimated finish-time fairness first.%s",
		p.rounds.Length.Seconds(), p.rounds.FreeRestarts())}, p.rounds.Fallbacks()...)
}
