package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/feed"
	"dryrack.example/dryrack/internal/experiments/findings"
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

// aboutEnergy begins the assumption that a validation has no use for.
const aboutEnergy = "Energy is"

func someJobs(n int) string { return quantity.Plural(n, "job") }

// assumptions says what the figures rest on. It names no file, so that equal inputs give equal summaries.
func (e *Experiment) assumptions(s *results.Summary, seen oddities, fed feed.Tally) []string {
	list, c := findings.Statements{}, e.Cluster
	list.Add(s.Oracle, "ORACLE: the policy saw true run times, which no real scheduler can.")
	list = append(list, e.AboutWorkload()...)
	list.Add(e.since > 0, "The replay begins at %s. Jobs that had started by then are taken from the log, and are in no figure of time.", e.Clock().Format(e.since))
	list.Add(e.warm > 0, "Jobs submitted before %s are a warm-up, and are in no figure of time.", e.Clock().Format(e.warm))
	list = append(list, e.supplied(fed)...)
	list = append(list, e.aboutEffects(s.Effects)...)
	list.Add(seen.givenShare > 0, "Where a job names no CPUs or no memory, each of its GPUs comes with %s.",
		c.Counted(models.Resources{CPUs: c.CPUsPerGPU, Memory: c.MemoryPerGPU}))
	list.Add(seen.needNothing > 0, "Only GPUs limit jobs on this cluster, so %s without GPUs needed nothing. To count CPUs, use cpus:N or a YAML cluster.",
		someJobs(seen.needNothing))
	list.Add(seen.partitionIgnored > 0, "The cluster has no partitions, so that of %s is ignored.", someJobs(seen.partitionIgnored))
	list.Add(c.Pooled && e.Policy.WholeNodes, "Policy %s reserves whole nodes, so each processor of the pool is a node of its own.", e.Policy.Name)
	list.Add(true, "Cluster: %s.", c.Origin)
	list.Add(c.Resources().GPUs > 0, aboutEnergy+" the GPUs' alone: idle power, and %s of the power limit while %s (%s).",
		busyPowers(c), map[bool]string{true: "allocated", false: "a job computes"}[s.Effects == nil], powerOrigins(c))
	return list
}

// supplied says what the jobs were given, and what of their records was left unused.
func (e *Experiment) supplied(fed feed.Tally) (list findings.Statements) {
	effect, cut := "Backfill plans with these", "none cuts a job short"
	if e.Policy.IgnoresLimits {
		effect = "This policy does not plan with them"
	}
	if fed.CutAtMaxTime > 0 {
		cut = "the partition's limit cuts " + someJobs(fed.CutAtMaxTime) + " short"
	}
	list.Add(fed.Unlimited > 0, "Time limits are assumed for %s without one (--time-limits %s): %s. %s, and %s.",
		someJobs(fed.Unlimited), e.Scenario.TimeLimits, e.limits.Describe(), effect, cut)
	list.Add(fed.DefaultCPUs > 0, "The site's default CPUs go to %s that named none.", someJobs(fed.DefaultCPUs))
	list.Add(fed.DefaultMemory > 0, "The site's default memory goes to %s that named none.", someJobs(fed.DefaultMemory))
	list.Add(fed.AllMemory > 0, "The site has no default memory, so %s that named none took whole nodes, as under Slurm: DefMemPerCPU or DefMemPerGPU would let them share.",
		someJobs(fed.AllMemory))
	list.Add(fed.Held > 0 && e.Scenario.Holds != "recorded",
		"The log shows %s as held after submission, and not why. They queue at once here; --holds recorded keeps each until its Eligible time.", someJobs(fed.Held))
	list.Add(fed.Held > 0 && e.Scenario.Holds == "recorded", "The recorded Eligible time holds back %s, whatever happens in the replay.", someJobs(fed.Held))
	list.Add(fed.UnknownReservation > 0, "A reservation that is not given is named by %s, replayed as if without: pass --reservations.", someJobs(fed.UnknownReservation))
	list.Add(fed.Repartitioned > 0, "The trace is anonymized, so %s went to the default partition.", someJobs(fed.Repartitioned))
	return list
}

// notModelled lists the site's settings that affect scheduling and are not modelled, without their files' names.
func (e *Experiment) notModelled() []results.Setting {
	list := []results.Setting{}
	for i := 0; e.Site != nil && i < len(e.Site.NotModelled); i++ {
		u := e.Site.NotModelled[i]
		list = append(list, results.Setting{Name: u.Name, Value: u.Value, Effect: u.Effect})
	}
	return list
}

func powerOrigins(c *models.Cluster) string {
	var origins []string
	for _, t := range c.GPUTypes() {
		origins = append(origins, strings.Trim(t.Name, "()")+": "+t.Origin)
	}
	return strings.Join(origins, "; ")
}

func busyPowers(c *models.Cluster) string {
	var shares []string
	for _, t := range c.GPUTypes() {
		kind := cmp.Or(t.Origins["busy_power"].Kind, models.Assumed)
		if share := strings.Replace(fmt.Sprintf("a %s %.0f%%", kind, 100*t.BusyPower), "a a", "an a", 1); !slices.Contains(shares, share) {
			shares = append(shares, share)
		}
	}
	return strings.Join(shares, " or ")
}
