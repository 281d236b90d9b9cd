package table

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
)

func (t *Table) cell(c Column) string {
	if c.index < 0 {
		return ""
	}
	return strings.TrimSpace(t.row.cells[c.index])
}

// Bad records that c's cell is wrong, in words that complete the sentence "VALUE ...".
func (t *Table) Bad(c Column, problem error) {
	switch cell := t.cell(c); {
	case t.row.line == t.header.Line+1 && len(t.row.cells) > 2 && !strings.ContainsAny(strings.Join(t.row.cells, ""), "0123456789"):
		t.Fail("%s is %s in a row that looks like one of units: remove that, and put any unit in its column's name, as in duration_min", c.name, textfile.Quote(cell))
	case cell == "":
		t.Fail("%s is empty: fill it in, or remove the row", c.name)
	default:
		t.Fail("%s %s %w", c.name, textfile.Quote(cell), problem)
	}
}

// Text returns a cell's text, or "" if there is no such column.
func (t *Table) Text(c Column) string { return csvout.Unguard(t.cell(c)) }

// TextAt returns the text under the header's name of that index, whatever the name is.
func (t *Table) TextAt(index int) string { return csvout.Unguard(t.cell(Column{index: index})) }

// Given reports whether the cell has a value, and not one of the usual ways to write none.
func (t *Table) Given(c Column) bool {
	switch t.cell(c) {
	case "", "-", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "NaT", "NaN", "nan", "Unknown", "<NA>", `\N`:
		return false
	}
	return true
}

// Amount returns the cell's number in thousandths, up to most.
func (t *Table) Amount(c Column, most int64) int64 {
	cell := t.number(c)
	n, err := quantity.Scaled(cell, 1000)
	if err == nil && n > most {
		err = quantity.ErrTooLarge
	} else if err == nil && n == 0 {
		if tiny, _ := quantity.Scaled(cell, 1e18); tiny > 0 {
			err = errors.New("is below the smallest amount, 0.001")
		}
	}
	return t.checked(c, n, err)
}

// Real returns the cell's number, which is not negative.
func (t *Table) Real(c Column) float64 {
	cell := t.number(c)
	_, err := quantity.Scaled(cell, 1) // for its refusal of NaN, hexadecimal and the like
	if t.checked(c, 0, err); err != nil {
		return 0
	}
	x, _ := strconv.ParseFloat(cell, 64)
	return max(x, 0) // -0 would be written with its sign
}

// Count returns the cell's whole number, up to most.
func (t *Table) Count(c Column, most int) int {
	// A count cannot be 2.048, so that shows the mark to be the other one.
	if cell := t.cell(c); t.style.Decimal == 0 && t.header.separator != ',' && !strings.HasSuffix(cell, "000") && quantity.Ungrouped(cell) != cell {
		if mark, ambiguous := decimalMark(cell); ambiguous {
			t.style.Decimal = otherMark(mark)
		}
	}
	n, err := quantity.Count(t.number(c), 0, int64(most))
	return int(t.checked(c, n, err))
}

// Bytes returns the cell's size, up to most.
func (t *Table) Bytes(c Column, most int64) int64 {
	n, err := quantity.Bytes(t.number(c), c.unit)
	if err == nil && n > most {
		err = quantity.ErrTooLarge
	}
	return t.checked(c, n, err)
}

// Duration returns the cell's duration. A bare number is in the header's unit, or else seconds.
func (t *Table) Duration(c Column) time.Duration {
	d, err := quantity.Duration(t.number(c), cmp.Or(time.Duration(c.unit), time.Second))
	if errors.Is(err, quantity.ErrTwoFields) {
		switch time.Duration(c.unit) {
		case time.Hour:
			d, err = quantity.Duration(t.number(c)+":0", time.Second)
		case time.Minute:
			d, err = quantity.Duration("0:"+t.number(c), time.Second)
		default:
			err = fmt.Errorf(`%w, put (hh:mm) or (mm:ss) after the column's name, or pass --time-unit h or min`, err)
		}
	}
	return time.Duration(t.checked(c, int64(d), err))
}

func (t *Table) checked(c Column, n int64, err error) int64 {
	if err != nil {
		t.Bad(c, err)
		return 0
	}
	return n
}
