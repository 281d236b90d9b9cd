package table

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/dates"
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

// Given reports whether the cell has a value, and not one of the usual ways to write none.
func (t *Table) Given(c Column) bool {
	switch t.cell(c) {
	case "", "-", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "none", "NaT", "NaN", "nan", "Unknown":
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
	return time.Duration(t.checked(c, int64(d), err))
}

// Time returns the cell's date in Unix nanoseconds, or its time since the trace's start.
func (t *Table) Time(c Column) int64 {
	cell := t.cell(c)
	var n int64
	err := dates.ErrNotDate
	if couldBeDate(cell) {
		n, err = t.style.Dates.Parse(cell)
	}
	if errors.Is(err, dates.ErrAmbiguous) {
		t.lookAhead(c, func(cell string) bool {
			t.style.Dates.Order = dates.OrderOf(cell)
			return t.style.Dates.Order != dates.Unknown
		})
		n, err = t.style.Dates.Parse(cell)
	}
	if !errors.Is(err, dates.ErrNotDate) {
		if t.dated = true; t.style.Dates.Zone != nil {
			n = t.inOrder(c, n)
		}
	} else {
		var d time.Duration
		d, err = quantity.Duration(t.number(c), cmp.Or(time.Duration(c.unit), time.Second))
		if err != nil && !errors.Is(err, quantity.ErrNegative) && !errors.Is(err, quantity.ErrTooLarge) {
			err = errors.New("is not a time: write seconds, or a date like 2024-03-04 09:30:00")
		}
		if err == nil && !t.undated && c.unit == 0 && t.holdsDayNumbers(c) {
			err = fmt.Errorf("looks like a spreadsheet's day number: format the column as dates, or name it %s_s if it holds seconds", c.name)
		}
		n, t.undated = int64(d), true
	}
	if err == nil && t.dated && t.undated {
		err = errors.New("mixes dates with plain times: use one kind throughout")
	}
	return t.checked(c, n, err)
}

// inOrder settles a local time that occurs twice by the row above, for as long as its column has only risen.
func (t *Table) inOrder(c Column, n int64) int64 {
	if t.latest == nil {
		t.latest = make([]int64, len(t.header.Names))
	}
	if latest := &t.latest[c.index]; *latest >= 0 {
		if n = t.style.Dates.NotBefore(n, *latest); n < *latest {
			*latest = -1
		} else {
			*latest = n
		}
	}
	return n
}

// TimeAfter is Time for a moment that follows earlier, which settles a local time that occurs twice.
func (t *Table) TimeAfter(c Column, earlier int64) int64 {
	n := t.Time(c)
	if t.dated {
		return t.style.Dates.NotBefore(n, earlier)
	}
	return n
}

// holdsDayNumbers reports whether c's cells all lie in the years 1990 to 2050 as a
// spreadsheet counts days, and some have more decimals than seconds would.
func (t *Table) holdsDayNumbers(c Column) bool {
	const from, to, decimals = 32874, 54789, 4
	inRange, fine := true, false
	t.lookAhead(c, func(cell string) bool {
		days, fraction, _ := strings.Cut(strings.Replace(cell, ",", ".", 1), ".")
		n, err := strconv.Atoi(days)
		inRange, fine = cell == "" || err == nil && n >= from && n < to, fine || len(fraction) >= decimals
		return !inRange
	})
	return inRange && fine
}

// couldBeDate keeps plain numbers away from the slow patterns.
func couldBeDate(cell string) bool {
	marks := 0
	for i := range len(cell) {
		if cell[i]-'0' > 9 {
			marks++
		}
	}
	return marks >= 2
}

func (t *Table) checked(c Column, n int64, err error) int64 {
	if err != nil {
		t.Bad(c, err)
		return 0
	}
	return n
}
