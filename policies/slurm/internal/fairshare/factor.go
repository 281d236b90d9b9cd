package fairshare

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
)

// Factor returns a user's fair-share factor as of the last tick, from 0 to 1.
func (t *Tree) Factor(n *Node) float64 {
	switch {
	case t.ranked:
	case t.Classic:
		t.root.share, t.root.effective = 1, 1
		t.classic(t.root)
	default:
		r := ranking{users: float64(len(t.users)), next: len(t.users)}
		r.rank = r.next
		r.walk([]*Node{t.root}, false)
	}
	if t.ranked = true; n.factor < 0 {
		t.classicUser(n)
	}
	return n.factor
}

// Peek is Factor for the record. It leaves a classic factor that nobody has asked for still open.
func (t *Tree) Peek(n *Node) float64 {
	open := t.Classic && (!t.ranked || n.factor < 0)
	factor := t.Factor(n)
	if open {
		n.factor = -1
	}
	return factor
}

func (n *Node) sharesBelow() (sum float64) {
	for _, rival := range n.rivals {
		sum += float64(max(rival.Shares, 0))
	}
	return sum
}

// ranking is Fair Tree's walk.
type ranking struct {
	users      float64
	rank, next int
}

// walk ranks the users below some tied accounts. With tied, the best of them shares the last rank given.
func (r *ranking) walk(accounts []*Node, tied bool) {
	pool := accounts[0].rivals // kept in the last order, which is nearly the next
	if len(accounts) > 1 {
		pool = nil
	}
	for _, account := range accounts {
		account.setLevels()
		if len(accounts) > 1 {
			pool = append(pool, account.rivals...)
		}
	}
	slices.SortFunc(pool, func(a, b *Node) int {
		if a.level != b.level {
			return cmp.Compare(b.level, a.level)
		}
		return cmp.Compare(min(len(b.User), 1), min(len(a.User), 1)) // users first
	})
	for i := 0; i < len(pool); {
		n, end := pool[i], i+1
		tied = i == 0 && tied || i > 0 && n.level == pool[i-1].level
		if n.User == "" {
			for end < len(pool) && pool[end].level == n.level {
				end++
			}
			r.walk(pool[i:end], tied)
		} else {
			if !tied {
				r.rank = r.next
			}
			n.factor, r.next = float64(r.rank)/r.users, r.next-1
		}
		i = end
	}
}

func (n *Node) setLevels() {
	shares := n.sharesBelow()
	for _, rival := range n.rivals {
		switch {
		case rival.Shares == 0:
			rival.level = 0
		case rival.Shares == models.ParentShares || rival.settled == 0:
			rival.level = math.Inf(1)
		default:
			rival.level = float64(rival.Shares) / shares / (rival.settled / n.settled)
		}
	}
}

// classic sets the shares below an account, and the effective usage of the accounts there. As in Slurm,
// that leaves out what running jobs used in the last period. A user's is left until it is asked for.
func (t *Tree) classic(account *Node) {
	shares := account.sharesBelow()
	for _, n := range account.rivals {
		if n.part, n.factor = 1, -1; n.Shares != models.ParentShares {
			n.part = float64(n.Shares) / max(shares, 1)
		}
		n.share, n.effective = account.share*n.part, t.effectiveUsage(n, n.early, t.root.early)
		t.classic(n)
	}
}

func (t *Tree) classicUser(n *Node) {
	var all float64
	for _, user := range t.users {
		all += user.usage
	}
	if n.factor = 0; n.share > 0 {
		n.factor = math.Exp2(-t.effectiveUsage(n, n.usage, all) / n.share / t.Dampening)
	}
}

// effectiveUsage moves n's share of all usage towards its account's, by its part of the account's shares.
func (t *Tree) effectiveUsage(n *Node, usage, all float64) (effective float64) {
	if usage > 0 {
		effective = usage / all
	}
	if account := n.host(); account != t.root || n.Shares == models.ParentShares {
		effective += float64((account.effective - effective) * n.part)
	}
	return effective
}
