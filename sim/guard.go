package sim

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"dryrack.example/dryrack/internal/patience"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// abandoned returns an error if the run is over with the cluster idle, and with jobs
// waiting that all fit and of which the policy has not said that anything holds them back.
func (c *Cluster) abandoned() error {
	if len(c.running) > 0 || c.pending == 0 {
		return nil
	}
	// A site has rules that Fits does not know: Slurm keeps a job under one switch, and switches need not be joined.
	if c.config.Cluster.Site != nil && c.enforcer != nil {
		return nil
	}
	for j := range c.queue.walk {
		if !c.Fits(j.demand) || j.wait.stated == AdvanceReservation || j.wait.stated >= Limit {
			return nil
		}
	}
	return c.policyError(badAct(fmt.Sprintf("never starts job %q: the cluster is idle with %s waiting, and nothing more is going to happen: start each job or reject it",
		c.Head().ID(), quantity.Plural(c.pending, "job"))))
}

// guard lets another goroutine see that the policy is stuck in a call.
type guard struct {
	// calls is odd during a call, and negative once the run has been given up.
	calls atomic.Int64
	now   atomic.Int64
}

// schedule calls the policy. If the run was given up meanwhile it does not return, since the observers have gone.
func (c *Cluster) schedule() {
	g := c.guard
	if g == nil {
		c.config.Policy.Schedule(c)
		return
	}
	g.now.Store(int64(c.now))
	call := g.calls.Add(1)
	if c.config.Policy.Schedule(c); !g.calls.CompareAndSwap(call, call+1) {
		runtime.Goexit()
	}
}

// guarded calls run, and gives up on it if one call of the policy outlasts Config.Timeout, or the context by a second.
// Go cannot stop a goroutine, so that one is left to spin.
func (c *Cluster) guarded(run func() error) error {
	c.guard = &guard{}
	done := make(chan error, 1)
	go func() { done <- run() }()
	tick := time.NewTicker(min(c.config.Timeout/4+1, time.Second/4))
	defer tick.Stop()
	for call, since := int64(0), time.Now(); ; {
		select {
		case err := <-done:
			return err
		case <-tick.C:
		}
		if now := c.guard.calls.Load(); now != call || now%2 == 0 {
			call, since = now, time.Now()
		}
		late, cancelled := time.Since(since) > c.config.Timeout, c.ctx.Err() != nil && time.Since(since) > time.Second
		if (late || cancelled) && c.guard.calls.CompareAndSwap(call, -1) {
			if !late {
				return context.Cause(c.ctx)
			}
			return fmt.Errorf("policy %s, at %s: it hangs: one call has taken over %s (%s sets that), and is at\n%s",
				c.config.PolicyName, models.Time(c.guard.now.Load()), c.config.Timeout, patience.Variable, policyFrames())
		}
	}
}

// policyFrames returns the stack of the first goroutine that is within a policy's call, down to that call.
func policyFrames() string {
	all := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(all[:runtime.Stack(all, true)]), "\n\n") {
		if frames, _, found := strings.Cut(stack, "dryrack.example/dryrack/sim.(*Cluster).schedule"); found {
			_, frames, _ = strings.Cut(strings.TrimSpace(frames), "\n")
			return frames
		}
	}
	return "an unknown place"
}
