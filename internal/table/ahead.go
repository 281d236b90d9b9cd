package table

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// These bound what is held in memory while a date order, a decimal mark or a unit is sought.
const mostAhead, mostBytesAhead = 200_000, 32 << 20

// lookAhead offers settles the cells of this row and then of later ones, until it accepts a row's cell.
func (t *Table) lookAhead(c Column, settles func(cell string) bool) {
	settled := settles(t.cell(c))
	until := t.row.offset + mostBytesAhead
	for i := 0; !settled && i < mostAhead && (i < len(t.ahead) || t.csv.InputOffset() < until) && t.fillAhead(i); i++ {
		settled = settles(strings.TrimSpace(t.ahead[i].cells[c.index]))
	}
}

// fillAhead reads row i ahead, which is at most the next unread one, and reports whether there is one.
func (t *Table) fillAhead(i int) bool {
	if i < len(t.ahead) {
		return true
	}
	if i == 0 { // the reader is about to reuse the current row's cells
		t.row.cells = slices.Clone(t.row.cells)
	}
	r, ok := t.read()
	if ok {
		t.ahead = append(t.ahead, row{r.line, r.offset, slices.Clone(r.cells)})
	}
	return ok
}

// Numbers returns the plain numbers in c's cells from this row on, as far as it can look ahead, in rising order.
func (t *Table) Numbers(c Column) (numbers []float64) {
	if !c.Present() {
		return nil
	}
	t.lookAhead(c, func(cell string) bool {
		mark, ambiguous := decimalMark(cell)
		if ambiguous { // the reading of the cell itself will insist on knowing
			mark = cmp.Or(t.style.Decimal, map[rune]byte{';': ','}[t.header.separator], '.')
		}
		if x, err := strconv.ParseFloat(withPoint(cell, mark), 64); err == nil && x >= 0 {
			numbers = append(numbers, x)
		}
		return false
	})
	slices.Sort(numbers)
	return numbers
}

// Any reports whether test holds for c's cell in this row or a later one, as far as it can look ahead.
func (t *Table) Any(c Column, test func(cell string) bool) (found bool) {
	if c.Present() {
		t.lookAhead(c, func(cell string) bool { found = test(cell); return found })
	}
	return found
}
