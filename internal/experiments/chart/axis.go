package chart

import (
	"math"
	"slices"
	"strconv"
)

// Axis describes an axis of numbers. A linear one includes zero. Values that it cannot show are left out.
type Axis struct {
	// Label should give the unit, as in "Time (s)".
	Label string
	Log   bool
	// Ticks, if set, replace the round numbers that are marked, and the axis spans just them and the values.
	Ticks []float64
	// Format, if set, writes a value, as for a share or a length of time.
	Format func(float64) string
	// Padded leaves a little room at both ends, for the marks of the outermost points.
	Padded bool
}

func (a Axis) text(v float64, figures int) string {
	if a.Format != nil {
		return a.Format(v)
	}
	return number(v, figures)
}

func (a Axis) shows(v float64) bool { return math.Abs(v) < 1e150 && (!a.Log || v > 1e-150) }

// scale maps an axis's values to the pixels from and to.
type scale struct {
	Axis
	low, high, from, to float64
}

func (a Axis) fit(values []float64) scale {
	a.Ticks = slices.DeleteFunc(slices.Clone(a.Ticks), func(v float64) bool { return !a.shows(v) })
	values = slices.DeleteFunc(slices.Concat(values, a.Ticks), func(v float64) bool { return !a.shows(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	low, high := slices.Min(values), slices.Max(values)
	switch {
	case len(a.Ticks) > 0 && low < high:
		return scale{Axis: a, low: low, high: high}
	case a.Log:
		a.Ticks = logTicks(low, high)
	default:
		a.Ticks = linearTicks(min(low, 0), max(high, 0))
	}
	return scale{Axis: a, low: a.Ticks[0], high: a.Ticks[len(a.Ticks)-1]}
}

func linearTicks(low, high float64) (ticks []float64) {
	if high-low < 1e-150 {
		high = low + 1
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/8)))
	for _, by := range []float64{2, 2.5, 2} {
		if (high-low)/step > 8 {
			step *= by
		}
	}
	for i := math.Floor(low/step + 1e-9); i <= math.Ceil(high/step-1e-9); i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

func logTicks(low, high float64) (ticks []float64) {
	decades, within := math.Log10(high/low), []float64{1, 2, 5}
	if decades > 3 {
		within = within[:1]
	}
	for power := math.Floor(math.Log10(low)); ; power += max(math.Ceil(decades/8), 1) {
		for _, by := range within {
			tick := by * math.Pow(10, power)
			if tick <= low*(1+1e-9) {
				ticks = ticks[:0]
			}
			if ticks = append(ticks, tick); tick >= high*(1-1e-9) && len(ticks) > 1 {
				return ticks
			}
		}
	}
}

func (s *scale) at(v float64) float64 {
	part := (v - s.low) / (s.high - s.low)
	if s.Log {
		part = math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	if s.Padded {
		part = 0.04 + 0.92*part
	}
	return s.from + part*(s.to-s.from)
}

// number writes v to so many figures, with no exponent unless it is very large or small.
func number(v float64, figures int) string {
	short := strconv.FormatFloat(v+0, 'g', figures, 64)
	if rounded, _ := strconv.ParseFloat(short, 64); v == 0 {
		return "0"
	} else if math.Abs(v) >= 1e-4 && math.Abs(v) < 1e8 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return short
}

// across draws s below a plot that spans from top to the canvas's y, with grid lines.
func (c *canvas) across(s *scale, top float64) {
	for _, tick := range s.Ticks {
		c.line(s.at(tick), top, s.at(tick), c.y+4, faint)
		c.text(s.at(tick), c.y+17, `text-anchor="middle"`, s.text(tick, 6))
	}
	c.line(s.from, c.y, s.to, c.y, ink)
	if c.y += 24; s.Label != "" {
		c.text((s.from+s.to)/2, c.y+12, `text-anchor="middle"`, s.Label)
		c.y += 18
	}
}
