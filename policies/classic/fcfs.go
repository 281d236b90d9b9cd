// Package classic holds the textbook batch policies. They act at once on every
// event, serve one queue for the whole cluster, and plan GPU by GPU from time limits.
package classic

import "dryrack.example/dryrack/sim"

// FCFS starts jobs from the head of the queue until one does not fit.
type FCFS struct{}

// Schedule implements sim.Policy.
func (FCFS) Schedule(c *sim.Cluster) {
	for j := range c.Pending() {
		if !c.TryStart(j) {
			return
		}
	}
}
