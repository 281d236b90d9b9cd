package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/quantity"
)

// Time returns the cell's date in Unix nanoseconds, or its time since the trace's start.
func (t *Table) Time(c Column) int64 {
	n, err := t.date(c)
	if !errors.Is(err, dates.ErrNotDate) {
		if t.dated = true; t.style.Dates.Zone != nil {
			n = t.style.Dates.InOrder(n, &t.latest[c.index])
		}
	} else {
		n, err = t.plainTime(c)
		t.undated = true
	}
	if err == nil && t.dated && t.undated {
		err = errors.New("mixes dates with plain times: use one kind throughout")
	}
	return t.checked(c, n, err)
}

func (t *Table) date(c Column) (int64, error) {
	cell, p := t.cell(c), &t.style.Dates
	if !couldBeDate(cell, c.HasUnit()) {
		if !t.dated && !t.undated && !c.HasUnit() {
			return t.firstNumber(c)
		} else if t.dayNumbers {
			return p.ParseDayNumber(cell)
		}
		return 0, dates.ErrNotDate
	}
	n, err := p.Parse(cell)
	if errors.Is(err, dates.ErrAmbiguous) {
		t.lookAhead(c, p.Learn)
		for _, other := range t.times {
			if other.index != c.index {
				t.lookAhead(other, p.Learn)
			}
		}
		return p.Parse(cell)
	}
	return n, err
}

// firstNumber looks whether c holds a spreadsheet's numbers of days. They lie within a few decades, and
// their many decimals come to whole seconds, which those of seconds would not.
func (t *Table) firstNumber(c Column) (int64, error) {
	const telling, doubtful, slack = 7, 4, 0.005
	whole, decimals := true, 0
	if t.Any(c, func(cell string) bool {
		seconds, ok := dates.DayNumber(cell)
		if at := strings.IndexAny(cell, ".,"); ok && at >= 0 {
			whole, decimals = whole && math.Abs(seconds-math.Round(seconds)) < slack, max(decimals, len(cell)-at-1)
		}
		return !ok && cell != ""
	}) || decimals < doubtful {
		return 0, dates.ErrNotDate
	}
	if t.dayNumbers = whole && decimals >= telling; !t.dayNumbers {
		return 0, fmt.Errorf("looks like a spreadsheet's day number: format the column as dates, or if it holds seconds name it %s_s or pass --time-unit s", c.name)
	}
	return t.style.Dates.ParseDayNumber(t.cell(c))
}

// DayNumbers reports whether the times read were a spreadsheet's numbers of days.
func (t *Table) DayNumbers() bool { return t.dayNumbers }

// rounded matches what a spreadsheet leaves of a number of 12 digits or more.
var rounded = lazy.Regexp(`^\d\.\d{1,5}E\+1[1-9]$`)

func (t *Table) plainTime(c Column) (int64, error) {
	cell := t.number(c)
	d, err := quantity.Duration(cell, cmp.Or(time.Duration(c.unit), time.Second))
	switch {
	case len(cell) > 6 && cell[len(cell)-4] == 'E' && rounded().MatchString(cell):
		err = errors.New("has lost digits in a spreadsheet: format the column as whole numbers, and save it again")
	case err != nil && !errors.Is(err, quantity.ErrNegative) && !errors.Is(err, quantity.ErrTooLarge):
		err = errors.New("is not a time: write seconds, or a date like 2024-03-04 09:30:00")
	}
	return int64(d), err
}

// TimeAfter is Time for a moment that follows earlier, which settles a local time that occurs twice.
func (t *Table) TimeAfter(c Column, earlier int64) int64 {
	n := t.Time(c)
	if t.dated {
		return t.style.Dates.NotBefore(n, earlier)
	}
	return n
}

// couldBeDate keeps plain numbers away from the slow patterns.
func couldBeDate(cell string, hasUnit bool) bool {
	marks := 0
	for i := range len(cell) {
		if cell[i]-'0' > 9 {
			marks++
		}
	}
	const day, compact = len("20240304"), len("20240304093000")
	return marks >= 2 || len(cell) > compact-2 && (marks == 0 && len(cell) == compact && !hasUnit || strings.IndexByte("T _", cell[day]) >= 0)
}
