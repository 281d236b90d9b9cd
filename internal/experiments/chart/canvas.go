// Package chart draws line charts, grouped bars and timelines as SVG, for papers and pages. A chart needs no
// script, font or style sheet, and all of its text is escaped.
package chart

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// Sizes, in pixels.
const (
	wide     = 760.0
	margin   = 16.0
	fontSize = 12.0
	leading  = 17.0
	ink      = "#222"
	faint    = "#ddd"
	grey     = "#666"
)

// colour returns the colour of a series, from Okabe and Ito's set for colour-blind readers.
func colour(series int) string {
	palette := []string{"#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442"}
	return palette[series%len(palette)]
}

// canvas is drawn from the top down. y is how far it has got.
type canvas struct {
	bytes.Buffer
	title    string
	width, y float64
}

func newCanvas(title string, width float64) *canvas {
	c := &canvas{title: title, width: cmp.Or(width, wide), y: margin}
	for _, line := range wrap(title, (c.width-2*margin)*fontSize/15) {
		c.text(margin, c.y+12, `font-size="15" font-weight="bold"`, line)
		c.y += 20
	}
	c.y += 6
	return c
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(&c.Buffer, format+"\n", args...) }

func escaped(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder cannot fail
	return b.String()
}

func (c *canvas) text(x, y float64, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, escaped(text))
}

func (c *canvas) line(x1, y1, x2, y2 float64, stroke string) {
	c.printf(`<path d="M%.1f %.1fL%.1f %.1f" stroke="%s"/>`, x1, y1, x2, y2, stroke)
}

func (c *canvas) box(x, y, w, h float64, fill string) {
	c.printf(`<rect x="%.2f" y="%.1f" width="%.2f" height="%.1f" fill="%s"/>`, x, y, w, h, fill)
}

// measure returns about the width of text, erring on the wide side.
func measure(text string) float64 { return float64(utf8.RuneCountInString(text)) * fontSize * 0.56 }

// shortened cuts a label that would take the plot's room.
func shortened(label string) string {
	if runes := []rune(label); len(runes) > 40 {
		return string(runes[:39]) + "…"
	}
	return label
}

func wrap(text string, room float64) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && measure(lines[last]+" "+word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// legend names each series beside its sample, which is drawn in 24 pixels from x, round y.
func (c *canvas) legend(names []string, sample func(series int, x, y float64)) {
	x := margin
	for i, name := range names {
		if name = shortened(name); name == "" {
			continue
		}
		if x > margin && x+30+measure(name) > c.width-margin {
			x, c.y = margin, c.y+leading
		}
		sample(i, x, c.y+6)
		c.text(x+30, c.y+10, "", name)
		x += 46 + measure(name)
	}
	if x > margin {
		c.y += leading + 8
	}
}

// finish adds the note and writes the file.
func (c *canvas) finish(to io.Writer, note string) error {
	for _, line := range wrap(note, (c.width-2*margin)*fontSize/10) {
		c.y += 15
		c.text(margin, c.y, `font-size="11" fill="`+grey+`"`, line)
	}
	_, err := fmt.Fprintf(to, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="%.0f" fill="%s">`+"\n<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n",
		c.width, c.y+margin, fontSize, ink, escaped(c.title), c.Bytes())
	return err
}
