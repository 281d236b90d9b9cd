package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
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

// forms are what people write in brackets after the name of a column of times, and the units that those stand for.
var forms = [...][2]string{{"hh:mm:ss", ""}, {"h:mm:ss", ""}, {"d-hh:mm:ss", ""}, {"hh:mm", "h"}, {"h:mm", "h"}, {"mm:ss", "min"}, {"utc", ""}}

func keyOf(name string) key {
	name = strings.ToLower(name)
	if at := strings.IndexAny(name, "(["); at > 0 {
		for _, form := range forms {
			if strings.Trim(name[at:], "([ ])") == form[0] {
				name = name[:at] + " " + form[1]
				break
			}
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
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
			prompt := textfile.IsPrompt(string(line))
			for _, h.separator = range ",;\t| " {
				if prompt || !bytes.ContainsRune(line, h.separator) {
					continue
				}
				names := unwrap(split(string(line), h.separator), h.separator)
				if hasRowNames(names, head[h.offset:], h.separator) {
					names = slices.Insert(names, 0, "")
				}
				if h.setNames(names); len(names) > 1 && !yield(h) {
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

// split returns the cells of a line, or nil if its quotes are amiss.
func split(line string, separator rune) []string {
	c := newCSV(strings.NewReader(line), separator)
	c.LazyQuotes = separator == '\t'
	cells, err := c.Read()
	if err != nil {
		return nil
	}
	return cells
}

// unwrap splits a row that a spreadsheet, which expected another separator, has saved as one cell.
func unwrap(cells []string, separator rune) []string {
	if len(cells) == 1 && separator != ' ' {
		if inner := split(cells[0], separator); len(inner) > 1 {
			return inner
		}
	}
	return cells
}

// hasRowNames reports whether text is as R's write.table makes it: below the names, each row begins with its number in quotes.
func hasRowNames(names []string, text []byte, separator rune) bool {
	_, next, _ := bytes.Cut(text, []byte("\n"))
	next, _, _ = bytes.Cut(next, []byte("\n"))
	if text[0] != '"' || !bytes.HasPrefix(next, []byte(`"`)) {
		return false
	}
	cells := split(string(next), separator)
	return len(cells) == len(names)+1 && len(names) > 0 && cells[0] != "" && strings.Trim(cells[0], "0123456789") == "" && next[len(next)-1] != byte(separator)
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
