package chart

import (
	"io"
	"slices"
)

// Bars is a chart of grouped bars. They lie flat, so that long names can be read, and each has its value at its end.
type Bars struct {
	Title, Note string
	// On a Log axis bars grow from 1, which suits ratios.
	Value  Axis
	Groups []string
	Series []BarSeries
}

// BarSeries has a value for each group. One that cannot be shown, such as NaN, leaves a gap.
type BarSeries struct {
	Name   string
	Values []float64
}

// Write writes the chart as SVG.
func (b Bars) Write(to io.Writer) error {
	const bar, gap = 12.0, 12.0
	base := 0.0
	if b.Value.Log {
		base = 1
	}
	values, names := []float64{base}, []string(nil)
	for _, s := range b.Series {
		values, names = slices.Concat(values, s.Values), append(names, s.Name)
	}
	c, x := newCanvas(b.Title), b.Value.fit(values)
	c.legend(names, c.swatch)
	x.from, x.to = labelsEnd(b.Groups), width-margin-40
	top, each := c.y, bar*float64(len(b.Series))+gap
	c.y += each * float64(len(b.Groups))
	bottom := c.y
	c.across(&x, top)
	for g, group := range b.Groups {
		y := top + each*float64(g)
		c.text(x.from-8, y+each/2+4, `text-anchor="end"`, shortened(group))
		for i, s := range b.Series {
			if g < len(s.Values) && x.shows(s.Values[g]) {
				from, end, y := x.at(min(base, s.Values[g])), x.at(max(base, s.Values[g])), y+gap/2+bar*float64(i)
				c.box(from, y, max(end-from, 2), bar-1, colour(i))
				c.text(end+5, y+9, `font-size="10"`, number(s.Values[g], 3))
			}
		}
	}
	c.line(x.at(base), top, x.at(base), bottom, ink)
	return c.finish(to, b.Note)
}

// labelsEnd returns where a plot can begin, to the right of some labels.
func labelsEnd(labels []string) float64 {
	end := 2 * margin
	for _, label := range labels {
		end = max(end, margin+8+1.1*measure(shortened(label)))
	}
	return end
}
