package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

const mostObstacles = 5

// totals are seconds by name.
type totals map[string]results.Figure

// list returns the totals, the largest first.
func (t totals) list() []findings.Reason {
	list := []findings.Reason{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if t[name] > 0 {
			list = append(list, findings.Reason{Reason: name, Seconds: t[name]})
		}
	}
	slices.SortStableFunc(list, func(a, b findings.Reason) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return list
}

// Job returns what every run stores about a job: its row, its totals by cause and its periods of running.
func Job(folder, id string) (*findings.Explanation, error) {
	x, err := find(folder, id)
	if err != nil {
		return nil, err
	}
	causes, reasons, queued := totals{}, totals{}, results.Figure(0)
	err = scanFile(folder, runfiles.Waits, func(r *row) {
		if cause := r.text("reason"); r.text("job_id") == id {
			seconds := r.figure("seconds")
			causes[cause], queued = causes[cause]+seconds, queued+seconds
			reasons[nearestReason(cause)] += seconds
		}
	})
	if err != nil {
		return nil, err
	}
	x.Causes, x.Reasons = causes.list(), reasons.list()
	if x.Wait = queued; x.Start.Known() {
		x.Wait = x.Start - x.Submit
	}
	err = scanFile(folder, runfiles.Periods, func(r *row) {
		if r.text("job_id") == id {
			x.Runs, x.Run = x.Runs+1, x.Run+r.figure("end")-r.figure("start")
		}
	})
	if x.Runs == 0 && x.Start.Known() {
		x.Runs, x.Run = 1, x.End-x.Start
	} else if x.Runs > 1 {
		x.LaterWait = max(queued-x.Wait, 0)
	}
	return x, cmp.Or(err, spent(folder, x))
}

// nearestReason returns the reason of Slurm's that a cause most often goes by.
func nearestReason(cause string) string {
	return cmp.Or(map[string]string{
		sim.CPUsOrMemory.String(): "Resources", sim.Fragmentation.String(): "Resources", sim.Reservation.String(): "Priority",
		sim.AdvanceReservation.String(): "ReqNodeNotAvail", sim.SchedulerCycle.String(): "None",
	}[cause], cause)
}

func find(folder, id string) (x *findings.Explanation, err error) {
	var first, task string
	count := 0
	err = scanFile(folder, runfiles.Jobs, func(r *row) {
		name := r.text("job_id")
		if first = cmp.Or(first, name); strings.HasPrefix(name, id+"_") || strings.HasPrefix(name, id+"+") {
			task = cmp.Or(task, name)
		}
		if name != id {
			return
		}
		o := r.obstacle()
		count, x = count+1, &findings.Explanation{
			JobID: id, User: o.User, GPUs: o.GPUs, CPUs: o.CPUs, Start: o.Start, End: o.End, Nodes: o.Nodes,
			State: r.text("state"), Refusal: r.text("note"), Submit: r.figure("submit"), Limit: r.figure("time_limit"), FirstPlannedStart: unknown(),
			Periods: []findings.Period{}, Ahead: []findings.Obstacle{}, Holders: []findings.Obstacle{}, Priorities: []findings.Priority{},
			Stops: []findings.Stop{}, Notes: []string{},
		}
	})
	switch {
	case err != nil:
		return nil, err
	case count > 1:
		return nil, fmt.Errorf("%d jobs of the run have the id %s, so their waits cannot be told apart: give them different ids in the trace", count, textfile.Quote(id))
	case x == nil && task != "":
		return nil, fmt.Errorf("job %s has several parts: name one, such as %s", textfile.Quote(id), task)
	case x == nil:
		return nil, fmt.Errorf("the run in %s has no job %s: its %s lists the ids, such as %s", folder, textfile.Quote(id), runfiles.Jobs, textfile.Quote(first))
	}
	return x, nil
}

// Obstacles fills in what is known of the jobs ahead of x's, and finds those that held its nodes while it waited for room.
func Obstacles(folder string, x *findings.Explanation) error {
	mine, _ := hostlist.Expand(x.Nodes, models.MaxNodes) // a pool has no names to share
	slices.Sort(mine)
	shares := func(list string) bool {
		names, _ := hostlist.Expand(list, models.MaxNodes)
		return slices.ContainsFunc(names, func(name string) bool { _, found := slices.BinarySearch(mine, name); return found })
	}
	lacked := slices.ContainsFunc(x.Causes, func(c findings.Reason) bool { return nearestReason(c.Reason) == "Resources" })
	holds := func(start, end results.Figure, nodes string) results.Figure {
		if overlap := min(end, x.Start) - max(start, x.Submit); lacked && overlap > 0 && end <= x.Start && shares(nodes) {
			return overlap
		}
		return 0
	}
	several := map[string]findings.Obstacle{}
	err := scanFile(folder, runfiles.Periods, func(r *row) {
		period := findings.Obstacle{Start: r.figure("start"), End: r.figure("end"), Nodes: r.text("nodes")}
		if period.Seconds = holds(period.Start, period.End, period.Nodes); period.Seconds >= several[r.text("job_id")].Seconds {
			several[r.text("job_id")] = period
		}
	})
	if err != nil {
		return err
	}
	err = scanFile(folder, runfiles.Jobs, func(r *row) {
		o := r.obstacle()
		if at := slices.IndexFunc(x.Ahead, func(a findings.Obstacle) bool { return a.JobID == o.JobID }); at >= 0 {
			o.Seconds, o.Reserved = x.Ahead[at].Seconds, x.Ahead[at].Reserved
			x.Ahead[at] = o
		}
		if period, split := several[o.JobID]; split {
			o.Start, o.End, o.Nodes = period.Start, period.End, period.Nodes
		}
		if o.Seconds, o.Reserved = holds(o.Start, o.End, o.Nodes), 0; o.Seconds > 0 {
			x.Holders = append(x.Holders, o)
		}
	})
	// The last to end is the one that made room.
	slices.SortStableFunc(x.Holders, func(a, b findings.Obstacle) int { return cmp.Compare(b.End, a.End) })
	x.Holders = x.Holders[:min(len(x.Holders), mostObstacles)]
	return err
}
