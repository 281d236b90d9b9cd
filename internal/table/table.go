// Package table reads CSV and its relatives: any usual separator, titles above
// the header, column names in any case and spacing, and cells typed by hand.
package table

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
)

// Style settles what a file may leave ambiguous. Its zero value settles nothing.
type Style struct {
	Dates dates.Parser
	// Decimal is the decimal mark, '.' or ','.
	Decimal byte
	// TimeUnit is that of bare numbers whose header gives none. Zero is seconds.
	TimeUnit time.Duration
	// Whole says that the numbers are whole, so 32.000 is thousands where nothing else settles it.
	Whole bool
}

// Table is a table being read. The first error stays: it ends Next, and Err returns it.
type Table struct {
	file   *textfile.File
	header Header
	style  Style
	csv    *csv.Reader
	input  *textfile.Bounded

	row    row
	ahead  []row
	atEnd  error
	err    error
	used   []bool
	absent []string
	asides int
	// lastLine is where the latest row read from the file begins.
	lastLine int
	// latest has each column's last date, for dates.Parser.InOrder.
	latest  []int64
	times   []Column
	namings []naming

	dated, undated, dayNumbers bool
}

type row struct {
	line   int
	offset int64
	cells  []string
}

// Open begins to read f, which is unread, below its header h.
func Open(f *textfile.File, h Header, style Style) *Table {
	t := &Table{file: f, header: h, style: style, used: make([]bool, len(h.Names)), asides: h.above}
	t.latest, t.namings = make([]int64, len(h.Names)), make([]naming, len(h.Names))
	t.row.line, t.lastLine = h.Line, h.Line
	t.input = textfile.Bound(f, textfile.LongestLine)
	t.csv = newCSV(t.input, h.separator)
	t.csv.LazyQuotes = h.bare && h.separator == '\t' // programs write such files, and quote nothing
	if _, t.err = f.Discard(h.offset); t.err == nil && !h.bare {
		_, t.err = t.csv.Read()
	}
	return t
}

// Asides counts the titles, comments, repeated headers and totals passed over so far.
func (t *Table) Asides() int { return t.asides }

// Dated reports whether the times read were dates.
func (t *Table) Dated() bool { return t.dated }

// Line returns the current row's line in the file.
func (t *Table) Line() int { return t.row.line }

// Err returns the first error.
func (t *Table) Err() error { return t.err }

// Fail records an error at the current row.
func (t *Table) Fail(format string, args ...any) {
	if t.err == nil {
		t.err = t.file.Errorf(t.row.line, format, args...)
	}
}

// Next moves to the next row.
func (t *Table) Next() bool {
	switch {
	case t.err != nil:
		return false
	case len(t.ahead) > 0:
		t.row, t.ahead = t.ahead[0], t.ahead[1:]
	default:
		var ok bool
		if t.row, ok = t.read(); !ok {
			return t.end()
		}
	}
	if IsTotal(t.row.cells) && !t.fillAhead(0) { // a spreadsheet's closing sums would pass for a huge job
		t.asides++
		return t.end()
	}
	return true
}

func (t *Table) end() bool {
	if !errors.Is(t.atEnd, io.EOF) {
		t.err = t.atEnd
	}
	return false
}

// read returns the next row of data, whose cells are valid until the next call.
func (t *Table) read() (row, bool) {
	for t.atEnd == nil {
		t.input.Renew()
		cells, err := t.csv.Read()
		if err != nil {
			t.atEnd = t.describe(err)
			break
		}
		line, _ := t.csv.FieldPos(0)
		cells = unwrap(cells, t.header.separator)
		r, want, first := row{line + t.header.Line - 1, t.csv.InputOffset(), cells}, len(t.header.Names), t.lastLine == t.header.Line
		t.lastLine = r.line
		filled := len(cells)
		for filled > 0 && strings.TrimSpace(cells[filled-1]) == "" {
			filled--
		}
		switch {
		case filled == 0:
		case t.isAside(cells, first):
			t.asides++
		case filled > want || len(cells) < t.namedColumns():
			t.atEnd = t.file.Errorf(r.line, "the row %s has %s and the header has %d: look for a missing or stray %q",
				textfile.Quote(strings.Join(cells, string(t.header.separator))), quantity.Plural(len(cells), "cell"), want, t.header.separator)
		default:
			return r, true
		}
	}
	return row{}, false
}

// namedColumns leaves out the empty cells that a separator at the end of the header makes.
func (t *Table) namedColumns() int {
	n := len(t.header.Names)
	for n > 0 && t.header.Names[n-1] == "" {
		n--
	}
	return n
}

func (t *Table) describe(err error) error {
	if t.input.Exceeded() {
		return t.file.Errorf(t.lastLine+1, "the row here or soon after is over %s long: look for a quote that is never closed, or check that this is the file you meant",
			quantity.FormatBytes(textfile.LongestLine))
	}
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return t.file.Errorf(parse.StartLine+t.header.Line-1, `%w: put the cell in quotes, and write each quote in it as ""`, parse.Err)
	}
	return t.file.Wrap(err)
}
