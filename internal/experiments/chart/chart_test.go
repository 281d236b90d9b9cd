package chart

import (
	"encoding/xml"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type picture struct {
	Height float64  `xml:"height,attr"`
	Text   []string `xml:"text"`
	Rects  []struct {
		Width string `xml:"width,attr"`
	} `xml:"rect"`
}

func draw(t *testing.T, write func(io.Writer) error) (p picture) {
	var b strings.Builder
	require.NoError(t, write(&b))
	require.NoError(t, xml.Unmarshal([]byte(b.String()), &p))
	assert.NotRegexp(t, `NaN|Inf|%!`, b.String())
	assert.Positive(t, p.Height)
	return p
}

func TestAnyTextAndAnyValuesGiveAPicture(t *testing.T) {
	const text = `</text><script>&"%d`
	for _, values := range [][]float64{nil, {0}, {1}, {-3, 5}, {math.NaN(), math.Inf(1), 2}, {1e-300, 1e300}, {1e-100, 1e100}} {
		for _, axis := range []Axis{{Label: text}, {Label: text, Log: true}, {Label: text, Log: true, Ticks: []float64{0, 1, 8}}} {
			line, row := Line{Name: text}, Row{Name: text}
			for _, v := range values {
				line.Points, row.Intervals = append(line.Points, Point{v, v, v - 1, v + 1}), append(row.Intervals, Interval{From: v / 2, To: v})
			}
			for _, write := range []func(io.Writer) error{
				Lines{Title: text, Note: text, X: axis, Y: axis, Series: []Line{line}}.Write,
				Bars{text, text, axis, []string{text, "\x00"}, []BarSeries{{text, values, values, []float64{7, 9}}, {}}, 500}.Write,
				Timeline{text, text, text, 4, []string{text}, []Row{row}}.Write,
			} {
				assert.Contains(t, draw(t, write).Text, text)
			}
		}
	}
}

func TestBarsAreInProportion(t *testing.T) {
	p := draw(t, Bars{Groups: []string{"a", "b"}, Series: []BarSeries{{Values: []float64{1, 4}}}}.Write)
	assert.Equal(t, []string{"168.00", "672.00"}, []string{p.Rects[1].Width, p.Rects[2].Width})
}

func TestTicks(t *testing.T) {
	assert.Equal(t, []float64{0, 50, 100, 150, 200, 250, 300}, Axis{}.fit([]float64{32, 256}).Ticks)
	assert.Equal(t, []float64{2, 5, 10, 20, 50}, Axis{Log: true}.fit([]float64{3, 34}).Ticks)
	assert.Equal(t, []string{"0.3", "12000", "1e+09"}, []string{number(0.1*3, 6), number(12e3, 6), number(1e9, 6)})
}

func TestCopyKeepsOurChartsAndRefusesOthers(t *testing.T) {
	line := Line{Name: "<b>", Points: []Point{{1, 2, 1, 3}, {2, 3, 0, 0}}, Area: true}
	ours := Lines{Title: "a & b", Series: []Line{line, {Reference: true}}}.Write
	var stored strings.Builder
	require.NoError(t, ours(&stored))
	assert.Equal(t, draw(t, ours), draw(t, func(to io.Writer) error { return Copy(to, []byte(stored.String())) }))
	for _, other := range []string{`<svg><script/></svg>`, `<svg onload="x"/>`, `<svg><rect fill="URL(x)"/></svg>`, `<svg>`} {
		assert.Error(t, Copy(io.Discard, []byte(other)), other)
	}
}
