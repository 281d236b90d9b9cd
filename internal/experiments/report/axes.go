package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/chart"
	"dryrack.example/dryrack/internal/experiments/findings"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// roundStep returns a round length of time that cuts length into at most so many parts.
func roundStep(length, parts float64) float64 {
	for _, step := range []float64{1, 2, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
		if length/step <= parts {
			return step
		}
	}
	for power := day; power < math.MaxFloat64/10; power *= 10 {
		for _, by := range []float64{1, 2, 5} {
			if length/(by*power) <= parts {
				return by * power
			}
		}
	}
	return length
}

// timeAxis marks round times of a run's clock, as dates if it has them.
func timeAxis(from, to float64, clock findings.Clock, parts float64) chart.Axis {
	step, shift := roundStep(to-from, parts), 0.0
	axis := chart.Axis{Label: "Time", Format: elapsed(step)}
	if clock.Dated {
		date := func(t float64) time.Time { return time.Unix(clock.Epoch+int64(t), 0).In(clock.Zone) }
		_, offset := date(from).Zone()
		layout := "Jan 2"
		switch {
		case step < minute:
			layout = time.TimeOnly
		case step < day && date(from).YearDay() == date(to).YearDay():
			layout = "15:04"
		case step < day:
			layout = "Jan 2 15:04"
		case to-from > 300*day:
			layout = time.DateOnly
		}
		// Half a day more keeps a mark on its date after the clocks go back.
		slack := math.Min(math.Floor(step/day), 1) * day / 2
		shift, axis.Format = float64(clock.Epoch)+float64(offset), func(t float64) string { return date(t + slack).Format(layout) }
		axis.Label = "From " + date(from).Format(time.DateOnly) + ", " + clock.Zone.String()
	}
	for tick := math.Ceil((from+shift)/step)*step - shift; tick <= to; tick += step {
		axis.Ticks = append(axis.Ticks, tick)
	}
	if len(axis.Ticks) == 0 {
		axis.Ticks = []float64{from}
	}
	return axis
}

// elapsed writes the marks of an axis with that step exactly, which span would not.
func elapsed(step float64) func(float64) string {
	return func(t float64) string {
		text := findings.Clock{}.At(results.Figure(t))
		switch {
		case step >= day:
			return number(t/day) + " d"
		case step >= minute:
			return text[:len(text)-len(":00")]
		}
		return text
	}
}

// valueAxis is an axis from zero for a metric's values. One for times is marked at round times.
func valueAxis(m metric, label string, values ...float64) chart.Axis {
	axis := chart.Axis{Label: label, Format: m.format}
	values = slices.DeleteFunc(append(slices.Clone(values), 0), func(v float64) bool { return !results.Figure(v).Known() })
	low, high := slices.Min(values), slices.Max(values)
	if isTime := m.format(hour) == span(hour); isTime && high-low > 10 && high-low < 1e12 {
		step := roundStep(high-low, 5)
		for i := math.Floor(low / step); i <= math.Ceil(high/step); i++ {
			axis.Ticks = append(axis.Ticks, i*step)
		}
		axis.Format = func(s float64) string {
			if s == 0 {
				return "0"
			} else if unit := map[float64]string{minute: " min", day: " d"}[step]; unit != "" && math.Abs(s) == step {
				return number(s/step) + unit // in the unit of the next mark
			}
			return span(s)
		}
	}
	return axis
}

func shareAxis(label string) chart.Axis {
	return chart.Axis{Label: label, Ticks: []float64{0, 0.25, 0.5, 0.75, 1}, Format: percent[float64]}
}

// waitAxis is logarithmic, from a second to beyond the longest wait.
func waitAxis(longest float64) chart.Axis {
	axis := chart.Axis{Label: "Wait (logarithmic)", Log: true, Format: func(s float64) string {
		if s == minute || s == day {
			return map[float64]string{minute: "1 min", day: "1 d"}[s]
		}
		return span(s)
	}}
	for _, tick := range []float64{1, 10, minute, 10 * minute, hour, 6 * hour, day, 7 * day, 30 * day, 365 * day} {
		if axis.Ticks = append(axis.Ticks, tick); tick >= max(longest, minute) {
			break
		}
	}
	return axis
}

// stepped returns the points of means over equal steps. They reach both ends.
func stepped(from, to float64, means []float64) []chart.Point {
	points := []chart.Point{{X: from, Y: means[0]}}
	for i, mean := range means {
		points = append(points, chart.Point{X: from + (to-from)*(float64(i)+0.5)/float64(len(means)), Y: mean})
	}
	return append(points, chart.Point{X: to, Y: means[len(means)-1]})
}

// cumulative returns the share of some sorted waits that are at most each of a range of lengths.
func cumulative(waits []float64) (points []chart.Point) {
	const steps = 160
	if len(waits) == 0 {
		return nil
	}
	longest := max(waits[len(waits)-1], minute)
	for i := range steps + 1 {
		x := math.Pow(longest, float64(i)/steps)
		within, _ := slices.BinarySearch(waits, x*(1+1e-9))
		points = append(points, chart.Point{X: x, Y: float64(within) / float64(len(waits))})
	}
	return points
}

func cumulativeChart(title, note string, lines ...chart.Line) chart.Lines {
	longest := 0.0
	for _, line := range lines {
		if n := len(line.Points); n > 0 {
			longest = max(longest, line.Points[n-1].X)
		}
	}
	return chart.Lines{Title: title, Note: note, X: waitAxis(longest), Y: shareAxis("Jobs that waited no longer"), Series: lines, Width: half, Height: 220}
}

// bars is a chart of one metric, for each group and series.
func bars(title, note string, m metric, groups []string, series ...chart.BarSeries) chart.Bars {
	var values []float64
	for _, s := range series {
		values = slices.Concat(values, s.Values, s.Low, s.High)
	}
	return chart.Bars{Title: title, Note: note, Value: valueAxis(m, "", values...), Groups: groups, Series: series, Width: half}
}

// estimates is a series of bars with their intervals.
func estimates(name string, list []findings.Estimate) (s chart.BarSeries) {
	s.Name = name
	for _, e := range list {
		s.Values, s.Low, s.High = append(s.Values, float64(e.Mean)), append(s.Low, float64(e.Low)), append(s.High, float64(e.High))
	}
	return s
}

// each maps a list.
func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

// curves draws a metric against some setting, whose own values are marked where there is room.
func curves(title, note, setting string, m metric, lines ...chart.Line) chart.Lines {
	var xs, ys []float64
	for _, line := range lines {
		slices.SortStableFunc(line.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		for _, p := range line.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y, p.Low, p.High)
		}
	}
	x := chart.Axis{Label: setting, Format: number[float64], Padded: true}
	if xs = slices.Compact(known(xs)); len(xs) > 1 {
		low, high := xs[0], xs[len(xs)-1]
		x.Log = low > 0 && high/low > 50
		place := func(v float64) float64 {
			if x.Log {
				return math.Log(v/low) / math.Log(high/low)
			}
			return (v - low) / (high - low)
		}
		for _, v := range xs {
			if n := len(x.Ticks); n == 0 || place(v)-place(x.Ticks[n-1]) > float64(len(number(v))+2)/70 {
				x.Ticks = append(x.Ticks, v)
			}
		}
	}
	return chart.Lines{Title: title, Note: note, X: x, Y: valueAxis(m, "", ys...), Series: lines, Width: half, Height: 220}
}
