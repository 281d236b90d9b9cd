package chart

import (
	"cmp"
	"io"
	"slices"
)

// Timeline is a chart of what ran when, from time 0 to End.
type Timeline struct {
	Title, Note string
	// Label names the time axis and its unit.
	Label string
	End   float64
	// Kinds names each kind of interval. One with no name is not in the legend.
	Kinds []string
	Rows  []Row
}

// Row is a row of a Timeline.
type Row struct {
	Name      string
	Intervals []Interval
}

// Interval is a stretch of time of some kind. A Thin one is drawn as a line, as for waiting.
type Interval struct {
	From, To float64
	Kind     int
	Thin     bool
}

// Write writes the chart as SVG.
func (t Timeline) Write(to io.Writer) error {
	const row = 16.0
	c, x := newCanvas(t.Title, 0), Axis{Label: t.Label}.fit([]float64{t.End})
	if t.End > 0 && x.shows(t.End) {
		x.high, x.Ticks = t.End, slices.DeleteFunc(x.Ticks, func(tick float64) bool { return tick > t.End })
	}
	c.legend(t.Kinds, func(kind int, x, y float64) {
		if t.thin(kind) {
			c.box(x+10, y-1.5, 14, 3, colour(kind))
		} else {
			c.box(x+10, y-6+inset(kind), 14, 12-inset(kind), colour(kind))
		}
	})
	names := make([]string, len(t.Rows))
	for i, r := range t.Rows {
		names[i] = r.Name
	}
	x.from, x.to = labelsEnd(names), c.width-2*margin
	top := c.y
	c.y += row*float64(len(t.Rows)) + 2
	c.across(&x, top)
	for i, r := range t.Rows {
		y := top + row*float64(i)
		c.text(x.from-8, y+12, `text-anchor="end"`, shortened(r.Name))
		for _, in := range merged(r.Intervals, &x) {
			from, w := x.at(in.From), x.at(in.To)-x.at(in.From)
			if w > 4 { // so that neighbours can be told apart
				w -= 0.8
			}
			if in.Thin {
				c.box(from, y+6.5, w, 3, colour(in.Kind))
			} else {
				c.box(from, y+2+inset(in.Kind), max(w, 0.1), row-4-inset(in.Kind), colour(in.Kind))
			}
		}
	}
	return c.finish(to, t.Note)
}

// thin reports whether some interval of that kind is drawn as a line.
func (t Timeline) thin(kind int) bool {
	return slices.ContainsFunc(t.Rows, func(r Row) bool {
		return slices.ContainsFunc(r.Intervals, func(in Interval) bool { return in.Kind == kind && in.Thin })
	})
}

// inset lowers the top of some kinds, so that those which share a row differ in more than colour.
func inset(kind int) float64 { return []float64{0, 0, 5, 0, 2, 4, 6, 8}[kind%8] }

// merged cuts intervals to the axis, and joins those of a kind that overlap, or that are too narrow and close to tell apart.
func merged(intervals []Interval, x *scale) (out []Interval) {
	pixel := (x.high - x.low) / (x.to - x.from)
	narrow := false
	for _, in := range slices.SortedStableFunc(slices.Values(intervals), func(a, b Interval) int {
		return cmp.Or(a.Kind-b.Kind, cmp.Compare(a.From, b.From))
	}) {
		if in.From, in.To = max(in.From, x.low), min(in.To, x.high); !(in.From < in.To) {
			continue
		}
		wasNarrow, last := narrow, len(out)-1
		narrow = in.To-in.From < 4*pixel
		if last >= 0 && out[last].Kind == in.Kind && out[last].Thin == in.Thin && (in.From < out[last].To || narrow && wasNarrow && in.From-out[last].To < pixel/10) {
			out[last].To = max(out[last].To, in.To)
		} else {
			out = append(out, in)
		}
	}
	return out
}
