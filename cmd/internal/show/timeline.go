package show

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/sim/device"
)

// timeline draws at most so many rows. A cell has the mark of what takes most of it.
func (p *page) timeline(t *balance.Timeline, most, tasks int) {
	rows, label := t.Rows[:min(len(t.Rows), most)], 0
	for _, row := range rows {
		label = min(max(label, utf8.RuneCountInString(row.Name)), 32)
	}
	cells, drawn := width-label-3, ""
	p.gap()
	for _, row := range rows {
		line := strip(row.Bars, t.Length, cells, tasks > 1)
		drawn += line
		fmt.Fprintf(&p.Builder, "%-*.*s |%s|\n", label, label, Printable(strings.Join(strings.Fields(row.Name), " ")), line)
	}
	unit, name := t.Unit()
	length := float64(t.Length) / float64(unit)
	step := math.Pow(10, math.Floor(math.Log10(max(length, 1e-3)/6)))
	for _, by := range []float64{2, 2.5, 2} {
		if length/step > 6 {
			step *= by
		}
	}
	axis := "0"
	for tick := step; tick <= length; tick += step {
		if text, at := quantity.Figures(tick, 4)+" "+name, int(tick/length*float64(cells)); at+len(text) < cells+2 {
			axis = fmt.Sprintf("%-*s^%s", at, axis, text)
		}
	}
	fmt.Fprintf(&p.Builder, "%*s%s\n", label+2, "", axis)
	var legend []string
	for _, key := range [][2]string{
		{"#", "# kernel"}, {"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "A-Z a task's kernel"}, {">", "> copy in"}, {"<", "< copy out"}, {"=", "= network"},
		{"-", "- under half the cell"}, {".", ". held behind another stream"},
	} {
		if strings.ContainsAny(drawn, key[0]) {
			legend = append(legend, key[1])
		}
	}
	fmt.Fprintf(&p.Builder, "%*s%s\n", min(label+2, max(width-len(strings.Join(legend, "   ")), 0)), "", strings.Join(legend, "   "))
	if t.Cut {
		p.paragraph("", "The timeline shows the first "+brief(t.Length.Seconds())+".")
	}
	if hidden := t.Hidden + len(t.Rows) - len(rows); hidden > 0 {
		p.paragraph("", "It leaves out "+quantity.Plural(hidden, "more row")+"; the trace that --out writes has them all.")
	}
}

func strip(bars []balance.Bar, length time.Duration, cells int, letters bool) string {
	covers, scale := make([][128]float64, cells), float64(cells)/float64(max(length, 1))
	for _, b := range bars {
		mark := "#><="[b.Kind]
		if b.Held {
			mark = '.'
		} else if letters && b.Kind == device.Kernel {
			mark = letter(b.Task)
		}
		from, to := float64(b.From)*scale, float64(b.To)*scale
		for i := int(from); i < cells && float64(i) < to; i++ {
			covers[i][mark] += min(to, float64(i+1)) - max(from, float64(i))
		}
	}
	line := make([]byte, cells)
	for i := range covers {
		cover, top, sum := &covers[i], byte(' '), 0.0
		held := cover['.']
		cover['.'] = 0
		for mark, part := range cover {
			if sum += part; part > cover[top] {
				top = byte(mark)
			}
		}
		switch {
		case sum >= 0.5:
			line[i] = top
		case held >= 0.5:
			line[i] = '.'
		case sum > 0.02:
			line[i] = '-'
		default:
			line[i] = ' '
		}
	}
	return string(line)
}

func letter(task int) byte { return byte('A' + task%26) }

// brief writes seconds to four figures, down to microseconds.
func brief(seconds float64) string {
	switch {
	case seconds == 0 || seconds >= 1 && seconds < 1000:
		return quantity.Figures(seconds, 4) + " s"
	case seconds >= 1:
		return quantity.Roughly(seconds)
	case seconds >= 1e-3:
		return quantity.Figures(seconds*1e3, 4) + " ms"
	}
	return quantity.Figures(seconds*1e6, 4) + " us"
}
