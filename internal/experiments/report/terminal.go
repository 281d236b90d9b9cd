package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

const (
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	// A cluster of up to mostUnits GPUs has a row for each. A larger one has at most mostStrips rows.
	mostUnits  = 32
	mostStrips = 24
	mostLabel  = 26
)

// strips is a chart of text. Each cell shows what holds at its middle.
type strips struct {
	strings.Builder
	from, to     float64
	label, cells int
}

// Chart draws the run in folder as text of about that width: what ran on each node, and for a small run each job's wait.
func Chart(folder string, width int) (string, error) {
	r, err := readRun(folder)
	if err != nil {
		return "", err
	}
	small := len(r.Jobs) <= len(letters)
	group, names := r.Groups(mostStrips)
	var jobs []string
	for i := 0; small && i < len(r.Jobs); i++ {
		jobs = append(jobs, fmt.Sprintf("%c %s (%s)", letters[i], cut(r.Jobs[i].ID, 12), jobSize(&r.Jobs[i])))
	}
	c := &strips{}
	for _, label := range slices.Concat(names, jobs) {
		c.label = min(max(c.label, len([]rune(label))), mostLabel)
	}
	c.from, c.to = r.Span()
	c.cells = max(width-c.label-3, 20)
	var units int64
	for _, node := range r.Nodes {
		units += wholeUnits(node.Size)
	}
	legend := "a row is a " + r.UnitName() + ", with the letter of its job"
	if small && units <= mostUnits {
		if r.drawUnits(c); len(r.Outages) > 0 {
			legend += "; / is down"
		}
	} else {
		legend = "in tenths, how much is allocated; # is all"
		for g, means := range r.Occupancy(group, len(names), c.from, c.to, c.cells) {
			c.row(names[g], each(means, tenths))
		}
	}
	c.axis(r)
	if c.note(legend); !small {
		c.note(fmt.Sprintf("%s are too many for a row each: dryrack report shows them", quantity.Plural(len(r.Jobs), "job")))
		return c.String(), nil
	}
	c.WriteString("\n")
	r.drawJobs(c, jobs)
	return c.String(), nil
}

func tenths(share float64) byte {
	switch {
	case share == 0:
		return ' '
	case share > 0.9999:
		return '#'
	}
	return '0' + byte(min(max(math.Round(10*share), 1), 9))
}

// cut shortens a user's text, and replaces what a terminal would act on.
func cut(text string, most int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text))
	if len(runes) > most {
		return string(runes[:most-1]) + "~"
	}
	return string(runes)
}

func (c *strips) blank() []byte { return []byte(strings.Repeat(" ", c.cells)) }

// cell returns the first cell whose middle is at t or later.
func (c *strips) cell(t float64) int {
	return int(min(max(math.Ceil((t-c.from)/(c.to-c.from)*float64(c.cells)-0.5), 0), float64(c.cells)))
}

func (c *strips) fill(row []byte, from, to float64, mark byte) {
	for i := c.cell(from); i < c.cell(to); i++ {
		row[i] = mark
	}
}

func (c *strips) row(label string, cells []byte) {
	fmt.Fprintf(&c.Builder, "%-*s |%s|\n", c.label, cut(label, mostLabel), cells)
}

func (c *strips) note(text string) { fmt.Fprintf(&c.Builder, "%*s%s\n", c.label+2, "", text) }

func (c *strips) axis(r *run) {
	axis, line := timeAxis(c.from, c.to, r.clock, float64(c.cells/10)), ""
	for _, tick := range axis.Ticks {
		if at, text := c.cell(tick), "^"+axis.Format(tick); at >= len(line) && at+len(text) <= c.cells+1 {
			line = fmt.Sprintf("%-*s%s ", at, line, text)
		}
	}
	c.note(strings.TrimRight(line, " "))
}

func (r *run) drawUnits(c *strips) {
	bars := r.Bars()
	for n, node := range r.Nodes {
		for unit := range wholeUnits(node.Size) {
			row, label := c.blank(), ""
			for _, o := range r.Outages {
				if slices.Contains(o.Nodes, n) {
					c.fill(row, o.Start, o.End, '/')
				}
			}
			for _, b := range bars {
				if p := r.Jobs[b.Job].Periods[b.Period]; int(b.Node) == n && b.From < (unit+1)*schedule.Unit && b.To > unit*schedule.Unit {
					c.fill(row, p.Start, p.End, letters[b.Job])
				}
			}
			if unit == 0 {
				label = node.Name
			}
			c.row(label, row)
		}
	}
}

func (r *run) drawJobs(c *strips, labels []string) {
	words, changes, drawn := findings.Causes(), r.Causes(), ""
	for i := range r.Jobs {
		j, row := &r.Jobs[i], c.blank()
		for from, to := range j.Queued() {
			c.fill(row, from, to, '-')
			for _, e := range changes[i] {
				if mark := words[e.Name].Mark; mark != 0 {
					c.fill(row, max(e.At, from), to, mark)
				}
			}
		}
		for _, p := range j.Periods {
			c.fill(row, p.Start, p.End, '#')
			row[min(c.cell(p.Start), c.cells-1)] = '#' // however short
		}
		if j.State == "REJECTED" {
			copy(row, "rejected")
		} else {
			drawn += string(row)
		}
		c.row(labels[i], row)
	}
	c.axis(r)
	c.note("# running")
	words["-"] = findings.Cause{Title: "Reason not recorded", Mark: '-'}
	for _, reason := range slices.Sorted(maps.Keys(words)) {
		if w := words[reason]; w.Mark != 0 && strings.IndexByte(drawn, w.Mark) >= 0 {
			c.note(fmt.Sprintf("%c waiting: %s", w.Mark, strings.ToLower(w.Title[:1])+w.Title[1:]))
		}
	}
}
