package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"iter"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/quantity"
)

// Header is a line that might be a table's header, split at one possible separator.
type Header struct {
	Line  int
	Names []string

	separator rune
	offset    int
	// above counts the lines before it that hold more than separators.
	above int
}

// Headers yields each way to read one of the first lines of head as a header. Titles may stand above the real one.
func Headers(head []byte) iter.Seq[Header] {
	const mostLines = 100
	return func(yield func(Header) bool) {
		h := Header{Line: 1}
		for line := range bytes.Lines(head) {
			for _, h.separator = range ",;\t| " {
				names, err := newCSV(bytes.NewReader(line), h.separator).Read()
				if h.Names = names; err == nil && len(names) > 1 && !yield(h) {
					return
				}
			}
			if len(bytes.Trim(line, ",;\t| \n\"")) > 0 && !bytes.HasPrefix(line, []byte("sep=")) {
				h.above++
			}
			if h.offset, h.Line = h.offset+len(line), h.Line+1; h.Line > mostLines {
				return
			}
		}
	}
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.ReuseRecord = separator, -1, true
	c.TrimLeadingSpace = separator != '\t' // with tabs it would swallow empty cells
	return c
}

// Has reports whether the header has all these columns, with or without a unit of time.
func (h *Header) Has(names ...string) bool {
	for _, name := range names {
		if len(h.find(name, timeUnit)) == 0 {
			return false
		}
	}
	return true
}

// Column is a column's place in a table.
type Column struct {
	index int
	name  string
	// unit is what the header says a bare number counts in, or 0.
	unit int64
}

// Present reports whether the table has the column.
func (c Column) Present() bool { return c.index >= 0 }

func timeUnit(name string) int64 { return int64(quantity.TimeUnit(name)) }

func noUnit(string) int64 { return 0 }

// find returns the columns called name in any case and spacing, or name and then a unit.
func (h *Header) find(name string, unitOf func(string) int64) []Column {
	var found []Column
	want := strings.ReplaceAll(name, "_", "")
	for i, cell := range h.Names {
		words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		column := Column{index: i, name: strings.TrimSpace(cell)}
		if last := len(words) - 1; last > 0 && strings.Join(words, "") != want {
			if column.unit = unitOf(words[last]); column.unit != 0 {
				words = words[:last]
			}
		}
		if strings.Join(words, "") == want {
			found = append(found, column)
		}
	}
	return found
}
