package experiments

import (
	"fmt"
	"strings"

	"dryrack.example/dryrack/experiments/internal/measure"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// oddities counts jobs of which the cluster ignored or supplied something.
type oddities struct{ needNothing, partitionIgnored, givenShare int }

func (n *oddities) add(o *sim.Outcome, cluster *models.Cluster) {
	if o.State == sim.Rejected {
		return
	}
	if o.Demand.Total() == (models.Resources{}) {
		n.needNothing++
	}
	if o.Job.Partition != "" && len(cluster.Partitions) == 0 {
		n.partitionIgnored++
	}
	if total := o.Demand.Total(); o.Job.CPUs == 0 && total.CPUs > 0 || o.Job.Memory == 0 && total.Memory > 0 {
		n.givenShare++
	}
}

// assumptions says what the figures rest on. It names no file, so that equal inputs give equal summaries.
func (e *Experiment) assumptions(s *results.Summary, seen oddities) []string {
	list := []string{}
	add := func(when bool, format string, args ...any) {
		if when {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	jobs := func(n int) string { return quantity.Plural(n, "job") }
	c, unlimited := e.Cluster, e.Jobs
	if e.Trace != nil {
		unlimited = e.Trace.JobsWithoutLimit
	}
	effect := "Backfill plans with these"
	if e.Policy.IgnoresLimits {
		effect = "This policy does not plan with them"
	}
	add(s.Oracle, "ORACLE: the policy saw true run times, which no real scheduler can.")
	add(e.Trace == nil, "The jobs are generated, with assumed sizes, run times and rhythm; none was recorded.")
	add(unlimited > 0, "Time limits are assumed for %s without one (--time-limits %s): %s. %s, and none cuts a job short.",
		jobs(unlimited), e.Scenario.TimeLimits, e.limits.Describe(), effect)
	add(true, "A job's run time does not depend on its GPUs, its nodes or its neighbours.")
	add(seen.givenShare > 0, "Where a job names no CPUs or no memory, each of its GPUs comes with %s.",
		c.Counted(models.Resources{CPUs: c.CPUsPerGPU, Memory: c.MemoryPerGPU}))
	add(seen.needNothing > 0, "Only GPUs limit jobs on this cluster, so %s without GPUs needed nothing. To count CPUs, use cpus:N or a YAML cluster.",
		jobs(seen.needNothing))
	add(seen.partitionIgnored > 0, "The cluster has no partitions, so that of %s is ignored.", jobs(seen.partitionIgnored))
	add(c.Pooled && e.Policy.WholeNodes, "Policy %s reserves whole nodes, so each processor of the pool is a node of its own.", e.Policy.Name)
	add(true, "Cluster: %s.", c.Origin)
	add(c.Resources().GPUs > 0, "Energy is the GPUs' alone: idle power, and an assumed %.0f%% of the power limit while allocated (%s).",
		100*measure.BusyPower, powerOrigins(c))
	return list
}

func powerOrigins(c *models.Cluster) string {
	var origins []string
	for _, t := range c.GPUTypes() {
		origins = append(origins, t.Name+": "+t.Origin)
	}
	return strings.Join(origins, "; ")
}
