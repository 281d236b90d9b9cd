package measure

import (
	"fmt"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Group is some of a run's jobs.
type Group struct {
	// By is "size", "user" or "account". Rank orders the sizes.
	By, Name string
	Rank     int
}

// Total is a group's number of jobs, and the seconds that they waited in all.
type Total struct {
	Jobs int
	Wait float64
}

// Groups adds up waits by size, user and account, over the jobs that a summary measures.
type Groups struct {
	// judge says whether a job is measured, and what it waited.
	judge  *Collector
	sizes  [sizeClasses]Total
	totals map[Group]Total
}

// NewGroups returns Groups for one run.
func NewGroups(cluster *models.Cluster, w Window) *Groups {
	g := &Groups{judge: New(cluster, 1, w), totals: map[Group]Total{}}
	g.judge.fragmentation = nil
	return g
}

// Add counts one job.
func (g *Groups) Add(o *sim.Outcome) {
	if g.judge.Add(o); len(g.judge.samples) == 0 {
		return
	}
	s := g.judge.samples[0]
	g.judge.samples = g.judge.samples[:0]
	plus := func(t Total) Total { return Total{t.Jobs + 1, t.Wait + s.values[0]} }
	g.sizes[s.class] = plus(g.sizes[s.class])
	for _, group := range [...]Group{{By: "user", Name: o.Job.User}, {By: "account", Name: o.Job.Account}} {
		if group.Name != "" {
			g.totals[group] = plus(g.totals[group])
		}
	}
}

// Totals returns each group that had a job.
func (g *Groups) Totals() map[Group]Total {
	for class, total := range g.sizes {
		if total.Jobs > 0 {
			g.totals[Group{"size", sizeName(class), class}] = total
		}
	}
	return g.totals
}

func sizeName(class int) string {
	unit := [...]string{"GPU", "CPU"}[class/classesOfUnit]
	switch class %= classesOfUnit; class {
	case 0:
		return "under 1 " + unit
	case 1:
		return "1 " + unit
	case 2:
		return "2 " + unit + "s"
	}
	return fmt.Sprintf("%d-%d %ss", 1<<(class-2)+1, 1<<(class-1), unit)
}
