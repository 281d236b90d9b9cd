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

// needsQuotes has a bit for each byte that does. A spreadsheet may split cells at semicolons or tabs too.
const needsQuotes uint64 = 1<<',' | 1<<'"' | 1<<';' | 1<<'\t' | 1<<'\r' | 1<<'\n'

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
	if isFormula(s) {
		s = "'" + s
	}
	for i := range len(s) {
		if needsQuotes>>s[i]&1 != 0 {
			s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
			break
		}
	}
	w.buf = append(append(w.buf, s...), ',')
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

// Thousandths writes n/1000.
func (w *Writer) Thousandths(n int64) { w.buf = append(quantity.AppendScaled(w.buf, n, 1000), ',') }

// Seconds writes d in seconds.
func (w *Writer) Seconds(d time.Duration) { w.buf = append(quantity.AppendSeconds(w.buf, d), ',') }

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
