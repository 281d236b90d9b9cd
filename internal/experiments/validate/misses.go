package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

const (
	mostMisses = 10
	// mostAlike keeps the tasks of one array, which all miss for one cause, from filling the list.
	mostAlike = 2
	// slack is the use of a partition below which a job that fits would hardly wait for others.
	slack = 0.6
)

func (l *Log) worst(clock findings.Clock) []findings.Miss {
	first := l.replays[0]
	var order []int
	for i := range l.jobs {
		if l.miss(first, i) > near {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(l.miss(first, b), l.miss(first, a)) })
	type kind struct {
		user, partition string
		size            models.Resources
	}
	misses, listed := []findings.Miss{}, map[kind]int{}
	for _, i := range order {
		j := &l.jobs[i]
		k := kind{j.user, j.partition, j.size}
		if listed[k]++; listed[k] > mostAlike {
			continue
		}
		m := findings.Miss{JobID: j.id, User: j.user, Partition: j.partition, Size: sizeOf(j.size), RecordedWait: results.Figure(j.wait()), Cause: l.cause(i, clock)}
		if m.SimulatedWait = results.Figure(first.waits[i]); !first.started[i] {
			m.SimulatedWait = results.Figure(math.NaN())
		}
		if misses = append(misses, m); len(misses) == mostMisses {
			break
		}
	}
	return misses
}

// cause guesses why job i's start is off, from the surest sign to the least sure.
func (l *Log) cause(i int, clock findings.Clock) string {
	j, first := &l.jobs[i], l.replays[0]
	shortest, longest, _ := l.spread(i)
	simulated := j.submit.Add(time.Duration(first.waits[i] * float64(time.Second)))
	switch {
	case j.simulated.state == sim.Rejected:
		return "The configuration refuses it: " + j.simulated.refusal + "."
	case !first.started[i]:
		return "It never starts here, and waits for " + j.simulated.cause.String() + ": the configuration is not that of the log's time."
	case j.eligible > simulated && j.eligible.Sub(simulated) > j.start.Sub(j.eligible):
		return fmt.Sprintf("It was held or had a dependency until %s, which the replay did not know: export SubmitLine, or pass --holds recorded.", clock.Format(j.eligible))
	case shortest-near <= j.wait() && j.wait() <= longest+near:
		return "Chance: its recorded start lies among those that other timer phases give."
	case simulated < j.start:
		return l.whyLater(j, simulated)
	}
	return l.whyEarlier(j, simulated)
}

// whyLater is for a job that really waited longer.
func (l *Log) whyLater(j *job, simulated models.Time) string {
	if slices.ContainsFunc([]string{"QOS", "Assoc", "Max", "Licenses", "Reserv", "ReqNode", "Partition", "JobHeld", "Dependency", "BeginTime", "JobArray"},
		func(prefix string) bool { return strings.HasPrefix(j.reason, prefix) }) {
		return fmt.Sprintf("Slurm's last reason was %s, which did not hold it here: check the limits, reservations and outages given.", j.reason)
	}
	if used, needs := l.use(j, simulated, j.start); used < slack && used+needs <= 1 {
		return fmt.Sprintf("The log has only %.0f%% of its partition in use meanwhile: an outage, a reservation, a limit or some jobs are missing from the input.", 100*used)
	}
	return "Other jobs went ahead of it in the log and not here: priorities differ, or the schedules had already parted."
}

// whyEarlier is for a job that really started sooner.
func (l *Log) whyEarlier(j *job, simulated models.Time) string {
	if used, _ := l.use(j, j.start, simulated); used > 1.01 {
		return fmt.Sprintf("The log has %.0f%% of its partition in use meanwhile: the cluster was larger than configured, or shared its nodes.", 100*used)
	}
	switch j.simulated.cause {
	case sim.Limit:
		return "A configured limit held it here and not in the log: the limit may be newer than the job."
	case sim.AdvanceReservation, sim.BeginTime:
		return "A reservation or a begin time held it here and not in the log."
	case sim.Dependency:
		return "A job that it depends on ended later here."
	case sim.Priority, sim.Reservation:
		return "It fitted here, but had to yield to jobs ahead of it: priorities differ, or the schedules had already parted."
	default:
		return "Its nodes were taken here by jobs that the log has at other times or places: the schedules had already parted, or priorities differ."
	}
}

// use returns the share of j's partition that the log shows in use between two times, and the share that j needs.
func (l *Log) use(j *job, from, to models.Time) (used, needs float64) {
	amount := func(r models.Resources) float64 {
		if j.size.GPUs > 0 {
			return r.GPUs.Float()
		}
		return r.CPUs.Float()
	}
	has, within := amount(l.cluster.Resources()), map[string]bool{}
	p := l.partitionOf(j.partition)
	if p != nil {
		has = amount(l.cluster.ResourcesOf(p.Nodes))
		for _, node := range p.Nodes {
			within[l.cluster.Nodes[node].Name] = true
		}
	}
	for _, r := range l.runs {
		overlap, share := min(r.end, to).Sub(max(r.start, from)).Seconds(), 1.0
		if overlap <= 0 {
			continue
		}
		if p != nil && r.partition != j.partition {
			names, _ := hostlist.Expand(r.nodes, models.MaxNodes) // a list that cannot be read is elsewhere
			count := max(len(names), 1)
			share = float64(len(slices.DeleteFunc(names, func(name string) bool { return !within[name] }))) / float64(count)
		}
		used += float64(amount(r.held) * share * overlap)
	}
	return used / to.Sub(from).Seconds() / has, amount(j.size) / has
}
