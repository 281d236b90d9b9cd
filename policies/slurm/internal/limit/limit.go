// Package limit enforces the limits of QOS and associations.
package limit

import (
	"fmt"
	"strings"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm/internal/fairshare"
)

// Use is what a job counts for.
type Use struct {
	models.Resources
	Nodes, Billing, Minutes int64
	// Types holds its GPUs of each type, under the type's TRES.
	Types map[models.TRES]int64
}

// Of returns the amount of one TRES.
func (u *Use) Of(t models.TRES) int64 {
	switch t {
	case models.TRESGPU:
		return int64((u.GPUs + models.GPU - 1) / models.GPU)
	case models.TRESCPU:
		return int64((u.CPUs + models.CPU/2) / models.CPU)
	case models.TRESMemory:
		return int64(u.Memory / models.MiB)
	case models.TRESNode:
		return u.Nodes
	case models.TRESBilling:
		return u.Billing
	case models.WallMinutes:
		return u.Minutes
	case models.RunningJobs, models.SubmittedJobs:
		return 1
	}
	return u.Types[t]
}

// Guard is one limit as it applies to some jobs.
type Guard struct {
	models.Limit
	// Name is Slurm's reason for a job that it stops.
	Name  string
	owner string
	// refuses says that a job which breaks it alone is refused, not kept.
	refuses bool
	*counter
}

type counter struct {
	of   models.TRES
	used int64
	// onNode counts jobs by node, since a node counts once however many of them share it.
	onNode map[int]int
}

// Ledger holds the limits of the jobs with one association and one pair of QOS.
type Ledger struct {
	guards []*Guard
	// counters include those of limits that another overrides here, which still bind other jobs.
	counters []*counter
}

// Book makes ledgers, which share its counters.
type Book struct {
	ledgers  map[ledgerKey]*Ledger
	counters map[counterKey]*counter
}

type ledgerKey struct {
	association   *fairshare.Node
	first, second *models.QOS
}

type counterKey struct {
	qos         *models.QOS
	association *fairshare.Node
	scope       models.Scope
	whose       string
	of          models.TRES
}

// NewBook returns a book in which nothing is in use.
func NewBook() *Book { return &Book{map[ledgerKey]*Ledger{}, map[counterKey]*counter{}} }

// Ledger returns the ledger for a job, or nil if no limit concerns it. Either QOS may be nil.
func (b *Book) Ledger(user *fairshare.Node, ofPartition, ofJob *models.QOS) *Ledger {
	key := ledgerKey{user, ofPartition, ofJob}
	if ofJob != nil && (ofJob.OverPartQOS || ofJob == ofPartition) {
		if key.first, key.second = ofJob, ofPartition; ofJob == ofPartition {
			key.second = nil
		}
	}
	l, known := b.ledgers[key]
	if !known {
		if l = b.build(key); len(l.guards) == 0 {
			l = nil
		}
		b.ledgers[key] = l
	}
	return l
}

// build lets the first value of each limit win, except that a group's binds at every level of the tree.
func (b *Book) build(key ledgerKey) *Ledger {
	l, user := &Ledger{}, key.association
	taken, deny := map[models.Limit]bool{}, false
	add := func(g *Guard, at counterKey, overrides bool) {
		if at.scope, at.of = g.Scope, g.Of; g.Scope <= models.PerUser {
			if b.counters[at] == nil {
				b.counters[at] = &counter{of: g.Of, onNode: map[int]int{}}
			}
			g.counter, l.counters = b.counters[at], append(l.counters, b.counters[at])
		}
		if kind := (models.Limit{Scope: g.Scope, Of: g.Of}); !taken[kind] {
			l.guards, taken[kind] = append(l.guards, g), overrides
		}
	}
	all := []*models.QOS{key.first, key.second}
	for _, q := range all {
		deny = deny || q != nil && q.DenyOnLimit
	}
	for _, q := range all {
		for i := 0; q != nil && i < len(q.Limits); i++ {
			g := &Guard{Limit: q.Limits[i], Name: name("QOS", q.Limits[i]), owner: "QOS " + q.Name, refuses: deny}
			add(g, counterKey{qos: q, whose: map[models.Scope]string{models.PerUser: user.User, models.PerAccount: user.Account}[g.Scope]}, true)
		}
	}
	for n := user; n != nil; n = n.Above {
		for _, limit := range n.Limits {
			g := &Guard{Limit: limit, Name: name("Assoc", limit), owner: "account " + n.Account, refuses: deny}
			if n.User != "" {
				g.owner = "user " + n.User + " in " + g.owner
			}
			if limit.Scope == models.PerGroup {
				add(g, counterKey{association: n}, false)
			} else if !taken[models.Limit{Scope: g.Scope, Of: g.Of}] {
				add(g, counterKey{association: user}, true)
			}
		}
	}
	return l
}

// MostMinutes returns the longest time limit allowed, or 0 for any.
func (l *Ledger) MostMinutes() int64 {
	for _, g := range l.guards {
		if g.Of == models.WallMinutes && g.Scope == models.PerJob {
			return g.Amount
		}
	}
	return 0
}

// Alone returns a limit that the job breaks by itself, or nil, and whether Slurm then refuses it.
func (l *Ledger) Alone(u *Use) (broken *Guard, refused bool) {
	for _, g := range l.guards {
		amount := u.Of(g.Of)
		if g.Scope == models.PerNode {
			amount = (amount + u.Nodes - 1) / u.Nodes
		}
		if g.Scope == models.AtLeast && amount < g.Amount || g.Scope != models.AtLeast && amount > g.Amount {
			return g, g.refuses || g.Of == models.SubmittedJobs
		}
	}
	return nil, false
}

// Full returns a limit on submitted jobs that has no room for that many more, or nil.
func (l *Ledger) Full(jobs int) *Guard {
	for _, g := range l.guards {
		if g.Of == models.SubmittedJobs && g.counter != nil && g.used+int64(jobs) > g.Amount {
			return g
		}
	}
	return nil
}

// Submit counts a job as submitted (sign +1) or gone (sign -1).
func (l *Ledger) Submit(sign int64) {
	for _, c := range l.counters {
		if c.of == models.SubmittedJobs {
			c.used += sign
		}
	}
}

// Stops returns a limit that the job would break if it started now on nodes of its own, or nil.
func (l *Ledger) Stops(u *Use) *Guard {
	for _, g := range l.guards {
		if g.stops(u) {
			return g
		}
	}
	return nil
}

// OwnNodes narrows nodes to those that already count against each limit on nodes which the job would
// otherwise break, since it can share those for nothing. It reports whether no other limit stops the job.
func (l *Ledger) OwnNodes(u *Use, nodes bitset.Set) bool {
	for _, g := range l.guards {
		if !g.stops(u) {
			continue
		} else if g.Of != models.TRESNode {
			return false
		}
		for node := nodes.Next(0); node >= 0; node = nodes.Next(node + 1) {
			nodes.Put(node, g.onNode[node] > 0)
		}
	}
	return true
}

func (g *Guard) stops(u *Use) bool {
	return g.counter != nil && g.Of != models.SubmittedJobs && u.Of(g.Of) > max(g.Amount-g.used, 0)
}

// Run counts a job on those nodes as started (sign +1) or ended (sign -1).
func (l *Ledger) Run(u *Use, nodes []int, sign int) {
	for _, c := range l.counters {
		switch c.of {
		case models.SubmittedJobs:
		case models.TRESNode:
			for _, node := range nodes {
				if c.onNode[node] += sign; c.onNode[node] == 0 {
					delete(c.onNode, node)
				}
			}
			c.used = int64(len(c.onNode))
		default:
			c.used += int64(sign) * u.Of(c.of)
		}
	}
}

// String says in words what the limit allows.
func (g *Guard) String() string {
	unit := map[models.TRES]string{
		models.TRESCPU: "CPUs", models.TRESMemory: "MiB of memory", models.TRESNode: "nodes", models.TRESBilling: "billing units", models.TRESGPU: "GPUs",
		models.RunningJobs: "running jobs", models.SubmittedJobs: "submitted jobs", models.WallMinutes: "minutes",
	}[g.Of]
	if unit == "" {
		unit = strings.TrimPrefix(string(g.Of), string(models.TRESGPU)+":") + " GPUs"
	}
	verb := "allows"
	if g.Scope == models.AtLeast {
		verb = "needs"
	}
	whom := [...]string{"in all", "for each account", "for each user", "for a job", "on a node", "for a job"}[g.Scope]
	return fmt.Sprintf("%s %s %d %s %s", g.owner, verb, g.Amount, unit, whom)
}
