// Package show writes results as text for a person at a terminal.
package show

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const width = 96

// page builds text of labelled lines, wrapped paragraphs and aligned tables.
type page struct{ strings.Builder }

// Printable replaces what a terminal would act on, since names come from users' files.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, text)
}

func (p *page) printf(format string, args ...any) { p.Write(fmt.Appendf(nil, format, args...)) }

func (p *page) gap() { p.WriteByte('\n') }

// paragraph wraps text, with lead before its first line and as many spaces before the others.
func (p *page) paragraph(lead, text string) {
	line := lead
	for i, word := range strings.Fields(Printable(text)) {
		if i > 0 && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width {
			p.WriteString(line + "\n")
			line = strings.Repeat(" ", len(lead))
		} else if i > 0 {
			line += " "
		}
		line += word
	}
	p.WriteString(line + "\n")
}

func (p *page) paragraphs(texts []string) {
	for _, text := range texts {
		p.gap()
		p.paragraph("", text)
	}
}

// cell makes a user's text fit for a table.
func cell(text string) string {
	const longest = 32
	if runes := []rune(strings.Join(strings.Fields(Printable(text)), " ")); len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	} else if len(runes) > 0 {
		return string(runes)
	}
	return "-"
}

func (p *page) field(label, format string, args ...any) {
	p.paragraph(fmt.Sprintf("%-15s", label), fmt.Sprintf(format, args...))
}

func (p *page) list(title string, items []string) {
	if len(items) > 0 {
		p.WriteString("\n" + title + "\n")
	}
	for _, item := range items {
		p.paragraph("  - ", item)
	}
}

// table aligns rows, the first column to the left and the others to the right.
// Each title stands above the column of its index, with a wider gap before it.
func (p *page) table(titles map[int]string, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	above, lines := "", make([]string, len(rows))
	for i, w := range widths {
		gap := "  "
		if titles[i] != "" {
			gap = "    "
			above = fmt.Sprintf("%-*s%s", utf8.RuneCountInString(lines[0])+len(gap), above, titles[i])
		}
		for r, row := range rows {
			if i == 0 {
				lines[r] = fmt.Sprintf("%-*s", w, row[0])
			} else {
				lines[r] += fmt.Sprintf("%s%*s", gap, w, row[i])
			}
		}
	}
	p.WriteString(above + "\n" + strings.Join(lines, "\n") + "\n")
}
