package chart

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// Lines is a chart of lines. Each differs from the others in colour and in marker, so it also prints in grey.
type Lines struct {
	// Note stands below the chart, for sources and assumptions.
	Title, Note string
	X, Y        Axis
	Series      []Line
	// Width is the whole picture's and Height the plot's, in pixels. Each has a default.
	Width, Height float64
}

// Line is a series of points, joined in order. It breaks at a point that cannot be shown, such as NaN.
type Line struct {
	Name   string
	Points []Point
	// Reference draws it dashed, grey and without markers, as for an ideal or a bound.
	Reference bool
	// Area shades below a line that never breaks, and leaves out its markers. Apart draws only the markers.
	Area, Apart bool
	// Ring draws only a ring round each point, to single out some of another line's.
	Ring bool
}

// Point is a point of a Line. If Low is below High, that range is drawn round Y.
type Point struct{ X, Y, Low, High float64 }

// Write writes the chart as SVG.
func (l Lines) Write(to io.Writer) error {
	var xs, ys []float64
	var names []string
	for _, line := range l.Series {
		names = append(names, line.Name)
		for _, p := range line.Points {
			if xs, ys = append(xs, p.X), append(ys, p.Y); p.Low < p.High {
				ys = append(ys, p.Low, p.High)
			}
		}
	}
	c, x, y := newCanvas(l.Title, l.Width), l.X.fit(xs), l.Y.fit(ys)
	c.legend(names, func(i int, x, y float64) {
		if l.Series[i].Ring {
			c.ring(x+12, y)
			return
		} else if !l.Series[i].Apart {
			c.stroke(fmt.Sprintf("M%.1f %.1fh24", x, y), i, l.Series[i].Reference)
		}
		if !l.Series[i].Reference && !l.Series[i].Area {
			c.marker(i, x+12, y)
		}
	})
	for _, tick := range y.Ticks {
		x.from = max(x.from, margin+28+measure(y.text(tick, 6)))
	}
	x.to, y.to, y.from = c.width-2*margin, c.y+4, c.y+4+cmp.Or(l.Height, 320)
	for _, tick := range y.Ticks {
		c.line(x.from-4, y.at(tick), x.to, y.at(tick), faint)
		c.text(x.from-7, y.at(tick)+4, `text-anchor="end"`, y.text(tick, 6))
	}
	c.text(-(y.from+y.to)/2, margin+10, `text-anchor="middle" transform="rotate(-90)"`, y.Label)
	c.y = y.from
	c.across(&x, y.to)
	c.line(x.from, y.from, x.from, y.to, ink)
	for i, line := range slices.Backward(l.Series) { // the first is on top
		c.series(i, line, &x, &y)
	}
	return c.finish(to, l.Note)
}

func (c *canvas) series(i int, line Line, x, y *scale) {
	path, pen := "", "M"
	every := 1 // a dense line has a few markers, and not where the others have theirs
	if len(line.Points) > 40 && !line.Apart {
		every = len(line.Points) / 8
	}
	for n, p := range line.Points {
		if !x.shows(p.X) || !y.shows(p.Y) {
			pen = "M"
			continue
		}
		if line.Ring {
			c.ring(x.at(p.X), y.at(p.Y))
			continue
		}
		path, pen = path+fmt.Sprintf("%s%.1f %.1f", pen, x.at(p.X), y.at(p.Y)), "L"
		if p.Low < p.High && y.shows(p.Low) && y.shows(p.High) {
			c.printf(`<path d="M%.1f %.1fh8m-4 0V%.1fm-4 0h8" fill="none" stroke="%s"/>`, x.at(p.X)-4, y.at(p.Low), y.at(p.High), colour(i))
		}
		if !line.Reference && !line.Area && n%every == (i%5+1)*every/6 {
			c.marker(i, x.at(p.X), y.at(p.Y))
		}
	}
	if line.Area && path != "" {
		c.printf(`<path d="%sV%.1fH%.1fz" fill="%s" fill-opacity="0.2"/>`, path, y.from, x.at(line.Points[0].X), colour(i))
	}
	if !line.Apart && !line.Ring {
		c.stroke(path, i, line.Reference)
	}
}

func (c *canvas) stroke(path string, series int, reference bool) {
	if reference {
		c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="1.5" stroke-dasharray="6 4"/>`, path, grey)
	} else {
		c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round"/>`, path, colour(series))
	}
}

func (c *canvas) marker(series int, x, y float64) {
	shapes := []string{
		"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-4-4h8v8h-8z", "m0-6 5.5 10h-11z", "m0-6 6 6-6 6-6-6z", "m0 6 5.5-10h-11z",
	}
	c.printf(`<path d="M%.1f %.1f%s" fill="%s"/>`, x, y, shapes[series%len(shapes)], colour(series))
}

func (c *canvas) ring(x, y float64) {
	c.printf(`<path d="M%.1f %.1fa8 8 0 1 0 16 0a8 8 0 1 0-16 0" fill="none" stroke="%s" stroke-width="2"/>`, x-8, y, ink)
}
