package fairshare

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
)

// Factor returns a user's fair-share factor as of the last tick, from 0 to 1.
func (t *Tree) Factor(n *Node) float64 {
	if !t.ranked {
		if t.ranked = true; t.Classic {
			t.classic(t.root, 1, 1)
		} else {
			r := ranking{users: float64(len(t.users)), next: len(t.users)}
			r.rank = r.next
			r.walk([]*Node{t.root}, false)
		}
	}
	return n.factor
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

// classic sets the factors below an account that has that share of the whole, and that effective usage.
func (t *Tree) classic(account *Node, share, effective float64) {
	shares := account.sharesBelow()
	for _, n := range account.rivals {
		s, e := share, effective
		if n.Shares != models.ParentShares {
			part := float64(n.Shares) / max(shares, 1)
			if s, e = share*part, 0; n.settled > 0 {
				e = n.settled / t.root.settled
			}
			if account != t.root {
				e += float64((effective - e) * part)
			}
		}
		if n.factor = 0; s > 0 {
			n.factor = math.Exp2(-e / s / t.Dampening)
		}
		t.classic(n, s, e)
	}
}
