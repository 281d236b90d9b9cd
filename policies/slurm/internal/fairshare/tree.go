// Package fairshare keeps the tree of associations, their decayed usage, and the factors that follow from it.
package fairshare

import (
	"cmp"

	"dryrack.example/dryrack/models"
)

// Root is the name of the account above all others.
const Root = "root"

// Node is an account, or a user in one.
type Node struct {
	models.Association
	// Above is the account that it is in. It is nil for the root.
	Above *Node
	// rivals are those that share out this account's part: its children, with
	// each account of ParentShares replaced by its own.
	rivals []*Node

	meter
	// settled is the usage at the last tick, below it too.
	settled, level, factor float64
	// early is settled without the running jobs' last period. part is its fraction of its account's shares, and share of all.
	early, part, share, effective float64
}

// Tree is all associations.
type Tree struct {
	Settings
	root   *Node
	nodes  []*Node // parents first
	users  []*Node
	byName map[[3]string]*Node
	first  map[string]*Node // each user's first association

	lastTick, lastReset int64
	ranked              bool
}

// Settings are Slurm's, with times in seconds.
type Settings struct {
	// HalfLife is 0 for no decay.
	HalfLife, Period int64
	// Classic is NO_FAIR_TREE.
	Classic   bool
	Dampening float64
	// Reset is PriorityUsageResetPeriod in lower case, or empty.
	Reset string
}

// New returns the tree as it is when the controller starts.
func New(associations []models.Association, s Settings, started int64) *Tree {
	t := &Tree{Settings: s, byName: map[[3]string]*Node{}, first: map[string]*Node{}, lastTick: started, lastReset: started}
	t.root = &Node{Association: models.Association{Account: Root, Shares: 1}}
	t.nodes, t.byName[[3]string{Root}] = []*Node{t.root}, t.root
	for _, a := range associations {
		if n := t.byName[[3]string{a.Account, a.User, a.Partition}]; n != nil {
			n.Limits, n.DefaultQOS, n.Priority = a.Limits, a.DefaultQOS, a.Priority
		} else {
			t.add(a)
		}
	}
	t.Find(Root, Root, "") // Slurm always has this one, and it takes a rank
	return t
}

func (t *Tree) add(a models.Association) *Node {
	n, above := &Node{Association: a}, a.Account
	if a.User == "" {
		above = cmp.Or(a.Parent, Root)
	}
	if n.Above = t.byName[[3]string{above}]; n.Above == nil {
		n.Above = t.add(models.Association{Account: above, Shares: 1})
	}
	t.nodes, t.byName[[3]string{a.Account, a.User, a.Partition}], t.ranked = append(t.nodes, n), n, false
	if a.User != "" {
		t.users, t.first[a.User] = append(t.users, n), cmp.Or(t.first[a.User], n)
	}
	if a.User != "" || a.Shares != models.ParentShares {
		host := n.host()
		host.rivals = append(host.rivals, n)
	}
	return n
}

// host returns the nearest account above n that has shares of its own.
func (n *Node) host() *Node {
	host := n.Above
	for host.Shares == models.ParentShares && host.Above != nil {
		host = host.Above
	}
	return host
}

// Find returns a job's association. One that the site does not list is added, with one share.
func (t *Tree) Find(account, user, partition string) *Node {
	user = cmp.Or(user, "(unknown)")
	if first := t.first[user]; account == "" && first != nil {
		account = first.Account
	}
	account = cmp.Or(account, Root)
	if n := cmp.Or(t.byName[[3]string{account, user, partition}], t.byName[[3]string{account, user}]); n != nil {
		return n
	}
	return t.add(models.Association{Account: account, User: user, Shares: 1})
}

// Inherited returns the first value that is not zero, from n upwards.
func Inherited[T comparable](n *Node, of func(*Node) T) (value T) {
	for zero := value; n != nil && value == zero; n = n.Above {
		value = of(n)
	}
	return value
}
