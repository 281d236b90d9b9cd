// Package csvout writes CSV in which a user's text stays text. It appends to a
// buffer because encoding/csv would need a string for every number of every job.
package csvout

import (
	"io"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
)

const flushAt = 60 << 10

const (
	needsQuotes = 1 << iota
	mayBeginFormula
)

// marks says what each byte calls for. A spreadsheet may split cells at semicolons or tabs too.
var marks = [256]uint8{
	',': needsQuotes, '"': needsQuotes, ';': needsQuotes, '\t': needsQuotes, '\r': needsQuotes, '\n': needsQuotes,
	'=': mayBeginFormula, '+': mayBeginFormula, '-': mayBeginFormula, '@': mayBeginFormula, '\'': mayBeginFormula, ' ': mayBeginFormula,
}

// Writer writes rows cell by cell. The first error stays, and End and Flush return it.
type Writer struct {
	to  io.Writer
	buf []byte
	err error
}

// New returns a Writer that has written the header.
func New(to io.Writer, header ...string) *Writer {
	return &Writer{to: to, buf: append(make([]byte, 0, flushAt+4<<10), strings.Join(header, ",")+"\n"...)}
}

// Text writes s, with an apostrophe before it if a spreadsheet would take it for a formula.
func (w *Writer) Text(s string) {
	cell, found := w.room(len(s)+1), uint8(0)
	cell[len(s)], cell = ',', cell[:len(s)]
	for i := range cell {
		cell[i], found = s[i], found|marks[s[i]]
	}
	if found == 0 || found&needsQuotes == 0 && marks[s[0]] == 0 {
		w.buf = w.buf[:len(w.buf)+len(s)+1]
	} else {
		w.guarded(s, found&needsQuotes != 0)
	}
}

func (w *Writer) guarded(s string, quoted bool) {
	if isFormula(s) {
		s = "'" + s
	}
	if quoted {
		s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	w.Word(s)
}

// room returns the n bytes that follow the buffer's contents.
func (w *Writer) room(n int) []byte {
	if cap(w.buf)-len(w.buf) < n {
		w.buf = append(w.buf, make([]byte, n)...)[:len(w.buf)]
	}
	return w.buf[len(w.buf):][:n]
}

// Word writes s, which is our own and needs neither guard nor quotes.
func (w *Writer) Word(s string) { w.buf = append(append(w.buf, s...), ',') }

// Unguard removes the apostrophe that Text adds.
func Unguard(s string) string {
	if len(s) > 1 && s[0] == '\'' && isFormula(s) {
		return s[1:]
	}
	return s
}

// isFormula looks past apostrophes, so that a text that begins with one survives the round trip.
func isFormula(s string) bool {
	for i := range len(s) {
		switch s[i] {
		case '=', '+', '-', '@', '\t', '\r', '\n':
			return true
		case '\'', ' ':
		default:
			return false
		}
	}
	return false
}

// Thousandths writes n/1000, which must not be negative.
func (w *Writer) Thousandths(n int64) {
	if whole := uint64(n) / 1000; whole*1000 == uint64(n) {
		w.whole(whole)
	} else {
		w.buf = append(quantity.AppendScaled(w.buf, n, 1000), ',')
	}
}

// Seconds writes d, which must not be negative, in seconds.
func (w *Writer) Seconds(d time.Duration) {
	if whole := uint64(d) / 1e9; whole*1e9 == uint64(d) {
		w.whole(whole)
	} else {
		w.buf = append(quantity.AppendSeconds(w.buf, d), ',')
	}
}

// Empty writes an empty cell.
func (w *Writer) Empty() { w.buf = append(w.buf, ',') }

// End ends a row of at least one cell.
func (w *Writer) End() error {
	w.buf[len(w.buf)-1] = '\n'
	if len(w.buf) >= flushAt {
		return w.Flush()
	}
	return w.err
}

// Flush writes out the finished rows.
func (w *Writer) Flush() error {
	if w.err == nil {
		_, w.err = w.to.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}
