package report

import (
	"math"
	"slices"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
)

// shades is the number of colours in the page's scale.
const shades = 6

func (r *run) newScene(mostRows int) *scene {
	s := &scene{
		Dated: r.clock.Dated, Epoch: r.clock.Epoch, Zone: r.clock.Zone.String(), Title: r.title(), Unit: r.UnitName(), Causes: findings.Causes(),
		Tops: []int64{0}, words: map[string]int{},
	}
	s.From, s.To = r.Span()
	s.row, s.Rows = r.Groups(mostRows)
	heights := make([]int64, len(s.Rows))
	for node, row := range s.row {
		if row >= 0 && r.Counts(node) {
			heights[row] += r.Nodes[node].Size
		} else if row >= 0 {
			heights[row] += 2 * schedule.Unit // its CPUs would dwarf the other nodes' GPUs
		}
	}
	for row, height := range heights {
		s.Tops = append(s.Tops, s.Tops[row]+height)
	}
	return s
}

func (s *scene) word(text string) int {
	at, known := s.words[text]
	if !known {
		at, s.Words = len(s.Words), append(s.Words, text)
		s.words[text] = at
	}
	return at
}

// pairs lists each word with its seconds.
func (s *scene) pairs(totals []schedule.Wait) []float64 {
	pairs := make([]float64, 0, 2*len(totals))
	for _, w := range totals {
		pairs = append(pairs, float64(s.word(w.Reason)), milli(w.Seconds))
	}
	return pairs
}

// addJob rounds each time before it takes differences, so that the script gets equal times back for equal ones.
func (r *run) addJob(s *scene, j *schedule.Job) {
	c, waits := &s.Jobs, s.pairs(j.Waits)
	if r.slowing != nil {
		c.Slowed = append(c.Slowed, s.pairs(r.slowing[j.ID]))
	}
	for _, p := range j.Periods {
		s.Periods.Job = append(s.Periods.Job, len(c.ID))
		s.Periods.After = append(s.Periods.After, milli(milli(p.Start)-milli(j.Submit)))
		s.Periods.Length = append(s.Periods.Length, milli(milli(p.End)-milli(p.Start)))
	}
	c.ID, c.Submit, c.Limit, c.Waits = append(c.ID, j.ID), append(c.Submit, milli(j.Submit)), append(c.Limit, milli(j.Limit)), append(c.Waits, waits)
	c.User, c.State, c.Note = append(c.User, s.word(j.User)), append(c.State, s.word(j.State)), append(c.Note, s.word(j.Note))
	c.GPUs, c.CPUs, c.Hosts = append(c.GPUs, j.GPUs), append(c.CPUs, j.CPUs), append(c.Hosts, s.word(j.Hosts))
}

func (r *run) detailedScene(withEvents bool) *scene {
	s, firstPeriod := r.newScene(max(len(r.Nodes), 1)), make([]int, len(r.Jobs))
	for i := range r.Jobs {
		firstPeriod[i] = len(s.Periods.Job)
		r.addJob(s, &r.Jobs[i])
	}
	bars := &s.Bars
	for _, b := range r.Bars() {
		row, size := s.row[b.Node], float64(r.Nodes[b.Node].Size)
		at := func(part int64) int64 {
			return s.Tops[row] + int64(math.Round(float64(part)/size*float64(s.Tops[row+1]-s.Tops[row])))
		}
		period, top, bottom := firstPeriod[b.Job]+int(b.Period), at(b.From), at(b.To)
		if last := len(bars.Top) - 1; last >= 0 && bars.Period[last] == period && bars.Top[last]+bars.Height[last] == top {
			bars.Height[last] += bottom - top
		} else {
			bars.Period, bars.Top, bars.Height = append(bars.Period, period), append(bars.Top, top), append(bars.Height, bottom-top)
		}
	}
	for _, o := range r.Outages {
		for _, row := range s.rowsOf(o.Nodes) {
			if o.Start < s.To && o.End > s.From {
				s.Outages = append(s.Outages, [4]float64{o.Start, min(o.End, s.To), float64(s.Tops[row]), float64(s.Tops[row+1])})
			}
		}
	}
	for i := 0; withEvents && i < len(r.Events); i++ {
		e := &r.Events[i]
		s.Events = append(s.Events, event{milli(e.At), e.Job, e.Kind, e.Name, e.Text, e.Other, milli(e.Planned), s.rowsOf(e.Nodes)})
	}
	return s
}

func (s *scene) rowsOf(nodes []int) []int {
	return slices.DeleteFunc(each(nodes, func(node int) int { return s.row[node] }), func(row int) bool { return row < 0 })
}

// aggregatedScene has a digit for each cell: 0 for idle, or else its sixth of the nodes, from 1.
func (r *run) aggregatedScene() *scene {
	s := r.newScene(heatRows)
	for _, means := range r.Occupancy(s.row, len(s.Rows), s.From, s.To, heatSteps) {
		s.Heat = append(s.Heat, string(each(means, func(share float64) byte { return '0' + byte(min(math.Ceil(share*shades-1e-6), shades)) })))
	}
	return s
}
