package schedule

// Series is a quantity's mean over each of some equal steps of time.
type Series struct {
	from, step float64
	// part is what covers only some of a step, and change is the differences of what covers it all.
	part, change []float64
}

// NewSeries returns a series of zeros, for from < to.
func NewSeries(from, to float64, steps int) *Series {
	return &Series{from, (to - from) / float64(steps), make([]float64, steps+1), make([]float64, steps+1)}
}

// Add raises the quantity by amount, for a stretch of time.
func (s *Series) Add(from, to, amount float64) {
	from, to = max((from-s.from)/s.step, 0), min((to-s.from)/s.step, float64(len(s.part)-1))
	if !(from < to) {
		return
	}
	first, last := int(from), int(to)
	s.change[first] += amount
	s.change[last] -= amount
	s.part[first] -= amount * (from - float64(first))
	s.part[last] += amount * (to - float64(last))
}

// Means returns the mean in each step.
func (s *Series) Means() []float64 {
	means, level := make([]float64, len(s.part)-1), 0.0
	for i := range means {
		level += s.change[i]
		if means[i] = level + s.part[i]; means[i] < 1e-9 { // what rounding leaves of an empty step
			means[i] = 0
		}
	}
	return means
}

// Utilization returns the share of the capacity that was allocated.
func (s *Schedule) Utilization(from, to float64, steps int) []float64 {
	series, capacity := NewSeries(from, to, steps), float64(max(s.Capacity(), 1))
	for i := range s.Jobs {
		j := &s.Jobs[i]
		for _, p := range j.Periods {
			series.Add(p.Start, j.Working(&p), float64(s.Held(&p))/capacity)
		}
	}
	return series.Means()
}

// Queue returns the number of jobs that waited.
func (s *Schedule) Queue(from, to float64, steps int) []float64 {
	series := NewSeries(from, to, steps)
	for i := range s.Jobs {
		for since, until := range s.Jobs[i].Queued() {
			series.Add(since, until, 1)
		}
	}
	return series.Means()
}

// Occupancy returns the share allocated of each of some groups of nodes. group gives each node's, or -1 for none.
func (s *Schedule) Occupancy(group []int, groups int, from, to float64, steps int) [][]float64 {
	series, sizes := make([]*Series, groups), make([]float64, groups)
	for g := range series {
		series[g] = NewSeries(from, to, steps)
	}
	for node, g := range group {
		if g >= 0 {
			sizes[g] += float64(s.Nodes[node].Size)
		}
	}
	for i := range s.Jobs {
		j := &s.Jobs[i]
		for _, p := range j.Periods {
			for _, h := range p.Holds {
				if g := group[h.Node]; g >= 0 && sizes[g] > 0 {
					series[g].Add(p.Start, j.Working(&p), float64(h.Amount)/sizes[g])
				}
			}
		}
	}
	means := make([][]float64, groups)
	for g := range means {
		means[g] = series[g].Means()
	}
	return means
}

// Groups puts the nodes that have a size into at most so many groups of neighbours, and names each.
func (s *Schedule) Groups(most int) (group []int, names []string) {
	var sized []int
	group = make([]int, len(s.Nodes))
	for i, node := range s.Nodes {
		if group[i] = -1; node.Size > 0 {
			sized = append(sized, i)
		}
	}
	each := (len(sized) + most - 1) / most
	for from := 0; from < len(sized); from += each {
		members := sized[from:min(from+each, len(sized))]
		for _, node := range members {
			group[node] = len(names)
		}
		name := s.Nodes[members[0]].Name
		if len(members) > 1 {
			name += " to " + s.Nodes[members[len(members)-1]].Name
		}
		names = append(names, name)
	}
	return group, names
}
