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
	// Width is the picture's, in pixels. It has a default.
	Width float64
}

// BarSeries has a value for each group. One that cannot be shown, such as NaN, leaves a gap.
type BarSeries struct {
	Name   string
	Values []float64
	// Low and High, if set, give a range for each value.
	Low, High []float64
}

// spread returns the range of a group's value, if it has one that the axis can show.
func (s *BarSeries) spread(g int, x *scale) (low, high float64, ok bool) {
	if g >= min(len(s.Low), len(s.High)) {
		return 0, 0, false
	}
	return s.Low[g], s.High[g], s.Low[g] < s.High[g] && x.shows(s.Low[g]) && x.shows(s.High[g])
}

// Write writes the chart as SVG.
func (b Bars) Write(to io.Writer) error {
	const gap = 12.0
	bar, base, several, marks := 18.0, 0.0, len(b.Series) > 1, 0.0
	if several {
		marks = 14
	}
	if rows := len(b.Series) * len(b.Groups); rows <= 4 {
		bar = 26
	} else if several && rows > 8 {
		bar = 13
	}
	if b.Value.Log {
		base = 1
	}
	values, names := []float64{base}, []string(nil)
	for _, s := range b.Series {
		values, names = slices.Concat(values, s.Values, s.Low, s.High), append(names, s.Name)
	}
	c, x := newCanvas(b.Title, b.Width), b.Value.fit(values)
	c.legend(names, func(i int, x, y float64) { c.marker(i, x+17, y) })
	room, ranged := 40.0, slices.ContainsFunc(b.Series, func(s BarSeries) bool { return len(s.Low) > 0 })
	for _, v := range values {
		if x.shows(v) {
			room = max(room, measure(x.text(v, 3))+10)
		}
	}
	x.from, x.to = labelsEnd(b.Groups)+marks, c.width-margin-room
	top, each := c.y, bar*float64(len(b.Series))+gap
	c.y += each * float64(len(b.Groups))
	bottom := c.y
	c.across(&x, top)
	for g, group := range b.Groups {
		y := top + each*float64(g)
		c.text(x.from-8-marks, y+each/2+4, `text-anchor="end"`, shortened(group))
		for i, s := range b.Series {
			if g < len(s.Values) && x.shows(s.Values[g]) {
				from, end, y := x.at(min(base, s.Values[g])), x.at(max(base, s.Values[g])), y+gap/2+bar*float64(i)
				if c.box(from, y, max(end-from, 2), bar-1, colour(i)); ranged { // paler, so that the range shows on it
					c.printf(`<rect x="%.2f" y="%.1f" width="%.2f" height="%.1f" fill="#FFF" fill-opacity="0.3"/>`, from, y, max(end-from, 2), bar-1)
				}
				if low, high, ok := s.spread(g, &x); ok {
					c.printf(`<path d="M%.1f %.1fv8m0-4H%.1fm0-4v8" fill="none" stroke="%s"/>`, x.at(low), y+bar/2-4.5, x.at(high), ink)
				}
				if ranged { // at the end of a range, a value would be taken for that end's
					end = x.to + 8
				}
				if several { // the legend's mark, for those who cannot tell the colours apart
					c.marker(i, x.from-10, y+bar/2-0.5)
				}
				c.text(end+5, y+bar/2+3.5, `font-size="11"`, x.text(s.Values[g], 3))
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
		end = max(end, margin+8+measure(shortened(label)))
	}
	return end
}
