package schedule

import (
	"cmp"
	"slices"
)

// Bar is the part From..To of a node's Size that one period of a job holds. The engine counts GPUs and does not
// number them, so which part of its node a job has is made up here: no two jobs have the same part at once.
type Bar struct {
	Job, Period, Node int32
	From, To          int64
}

type edge struct {
	at          float64
	job, period int32
	// rank puts ends before the periods of no length, and those before other starts.
	rank int8
}

const (
	ending = iota
	passing
	starting
)

// edges returns the starts and ends of all periods, in order of time.
func (s *Schedule) edges() []edge {
	edges := make([]edge, 0, 2*len(s.Jobs))
	for j := range s.Jobs {
		for i, p := range s.Jobs[j].Periods {
			if p.End > p.Start {
				edges = append(edges, edge{p.Start, int32(j), int32(i), starting}, edge{p.End, int32(j), int32(i), ending})
			} else {
				edges = append(edges, edge{p.Start, int32(j), int32(i), passing})
			}
		}
	}
	slices.SortFunc(edges, func(a, b edge) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(int(a.rank-b.rank), int(a.job-b.job), int(a.period-b.period))
	})
	return edges
}

// Bars lays the jobs out on their nodes. Each period's bars are together and in rising order, and periods go by start.
func (s *Schedule) Bars() []Bar {
	free := make([]gaps, len(s.Nodes))
	for i, node := range s.Nodes {
		free[i] = gaps{{0, node.Size}}
	}
	var bars []Bar
	var taken []gap
	live := map[[2]int32][2]int{}
	for _, e := range s.edges() {
		key := [2]int32{e.job, e.period}
		if e.rank != ending {
			first := len(bars)
			for _, h := range s.Jobs[e.job].Periods[e.period].Holds {
				taken = free[h.Node].take(taken[:0], h.Amount)
				for _, g := range taken {
					bars = append(bars, Bar{e.job, e.period, int32(h.Node), g.from, g.to})
				}
			}
			live[key] = [2]int{first, len(bars)}
		}
		if e.rank != starting {
			for _, b := range bars[live[key][0]:live[key][1]] {
				free[b.Node].give(gap{b.From, b.To})
			}
			delete(live, key)
		}
	}
	return bars
}

type gap struct{ from, to int64 }

// gaps is what is free of a node, in rising order.
type gaps []gap

// take appends the parts that it takes: one if it can, and whole units for a whole amount. Only a job that the
// log shows running before the replay began can find too little, and is then drawn smaller.
func (g *gaps) take(taken []gap, amount int64) []gap {
	step := int64(Unit)
	if amount%Unit != 0 {
		step = 1
	}
	for _, try := range []struct{ step, least int64 }{{step, amount}, {step, step}, {1, 1}} {
		for i := 0; i < len(*g) && amount > 0; i++ {
			one := (*g)[i]
			from, to := (one.from+try.step-1)/try.step*try.step, one.to/try.step*try.step
			if to-from < try.least {
				continue
			}
			to = min(to, from+amount)
			taken, amount = append(taken, gap{from, to}), amount-(to-from)
			rest := slices.DeleteFunc([]gap{{one.from, from}, {to, one.to}}, func(r gap) bool { return r.from == r.to })
			*g, i = slices.Replace(*g, i, i+1, rest...), i+len(rest)-1
		}
	}
	slices.SortFunc(taken, func(a, b gap) int { return cmp.Compare(a.from, b.from) })
	return taken
}

func (g *gaps) give(back gap) {
	from, _ := slices.BinarySearchFunc(*g, back.from, func(one gap, at int64) int { return cmp.Compare(one.from, at) })
	to := from
	if from > 0 && (*g)[from-1].to == back.from {
		from--
		back.from = (*g)[from].from
	}
	if to < len(*g) && (*g)[to].from == back.to {
		back.to = (*g)[to].to
		to++
	}
	*g = slices.Replace(*g, from, to, back)
}
