package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"slices"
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
	above   int
	keys    []key
	aliases []alias
	// bare says that the line is the first row, and the names are a format's own.
	bare bool
}

// key is a column's name without case or spacing: whole, and cut before its last word, which may be a unit.
type key struct{ whole, stem, last string }

func keyOf(name string) key {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	k := key{whole: strings.Join(words, "")}
	if last := len(words) - 1; last > 0 {
		k.stem, k.last = strings.TrimSuffix(k.whole, words[last]), words[last]
	}
	return k
}

func (h *Header) setNames(names []string) {
	h.Names, h.keys = names, make([]key, len(names))
	for i, name := range names {
		h.keys[i] = keyOf(name)
	}
}

// Headers yields each way to read one of the first lines of head as a header. Titles may stand above the real one.
func Headers(head []byte) iter.Seq[Header] {
	const mostLines = 100
	return func(yield func(Header) bool) {
		h := Header{Line: 1}
		for line := range bytes.Lines(head) {
			for _, h.separator = range ",;\t| " {
				if !bytes.ContainsRune(line, h.separator) {
					continue
				}
				c := newCSV(bytes.NewReader(line), h.separator)
				c.LazyQuotes = h.separator == '\t'
				names, err := c.Read()
				if h.setNames(names); err == nil && len(names) > 1 && !yield(h) {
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

// Bare takes h as the first row of a table that has no header, and whose columns have these names.
// It reports whether the row has as many cells.
func (h Header) Bare(names ...string) (Header, bool) {
	cells := h.Names
	for len(cells) > len(names) && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	h.bare = true
	h.setNames(names)
	return h, len(cells) == len(names)
}

// Index returns the place of the first column with that name in any case and spacing, or -1.
func (h *Header) Index(name string) int {
	if at := slices.IndexFunc(h.Names, func(cell string) bool { return strings.TrimSpace(cell) == name }); at >= 0 {
		return at
	}
	want := keyOf(name).whole
	return slices.IndexFunc(h.keys, func(k key) bool { return want != "" && k.whole == want })
}

// Alias makes the column at index the only one that answers to name. If unit is empty, that in the
// column's own name holds. An index of -1 leaves no column to answer.
func (h *Header) Alias(name, unit string, index int) {
	want := keyOf(name).whole
	for i, k := range h.keys {
		if k.whole == want || k.stem == want && isUnit(k.last) {
			h.keys[i] = key{}
		}
	}
	if index < 0 {
		return
	}
	if own := keyOf(h.Names[index]).last; unit == "" && isUnit(own) {
		unit = own
	}
	h.aliases = append(h.aliases, alias{want, unit, index})
	h.keys[index] = key{}
}

// alias is another name for the column at index. One column may have several.
type alias struct {
	name, unit string
	index      int
}

func isUnit(word string) bool { return timeUnit(word) != 0 || quantity.SizeUnit(word) != 0 }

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

// Or returns c, with that unit for bare numbers unless its header gives one.
func (c Column) Or(unit int64) Column {
	c.unit = cmp.Or(c.unit, unit)
	return c
}

// HasUnit reports whether the column's bare numbers have a unit.
func (c Column) HasUnit() bool { return c.unit != 0 }

func timeUnit(name string) int64 { return int64(quantity.TimeUnit(name)) }

func noUnit(string) int64 { return 0 }

// find returns the columns called name in any case and spacing, or name and then a unit.
func (h *Header) find(name string, unitOf func(string) int64) []Column {
	var found []Column
	want := strings.ReplaceAll(name, "_", "")
	for _, a := range h.aliases {
		if a.name == want {
			found = append(found, Column{index: a.index, name: strings.TrimSpace(h.Names[a.index]), unit: unitOf(a.unit)})
		}
	}
	for i, k := range h.keys {
		if k.whole == want {
			found = append(found, Column{index: i, name: strings.TrimSpace(h.Names[i])})
		} else if k.stem == want && unitOf(k.last) != 0 {
			found = append(found, Column{index: i, name: strings.TrimSpace(h.Names[i]), unit: unitOf(k.last)})
		}
	}
	return found
}

// IsFull reports whether most of the line's cells are filled, as a row's are and a title's are not.
func (h *Header) IsFull() bool {
	filled := 0
	for _, k := range h.keys {
		if k.whole != "" {
			filled++
		}
	}
	return h.separator != ' ' && 2*filled > len(h.keys)
}

// Follows reports whether h is the first row of a table without a header only if above, a line of as many cells, is passed over.
func (h *Header) Follows(above *Header) bool {
	return h.bare && above.Line > 0 && above.Line < h.Line && len(above.Names) == len(h.Names)
}
