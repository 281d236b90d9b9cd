package sacct

import (
	"bufio"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/dates"
)

// lines gives a text's lines, of which some may have been read ahead.
type lines struct {
	scanner *bufio.Scanner
	current string
	ahead   []string
}

func (l *lines) next() bool {
	if len(l.ahead) > 0 {
		l.current, l.ahead = l.ahead[0], l.ahead[1:]
		return true
	}
	// After an error, a scanner would go on to give what it has of the line.
	ok := l.scanner.Err() == nil && l.scanner.Scan()
	if ok {
		l.current = l.scanner.Text()
	}
	return ok
}

// settleOrder looks, once, for a date like 25/03/2024 among a row's values and in the rows below it.
func (t *textReader) settleOrder(values []string) {
	const mostRows, mostBytes = 200_000, 32 << 20
	submit := t.cells.values[fieldSubmit]
	if t.sought || t.Style.Dates.Order != dates.Unknown || !strings.ContainsAny(submit[:min(len(submit), 3)], "/-") {
		return
	}
	t.sought = true
	l, source := t.layout, &t.lines
	settles := func(values []string) bool {
		return len(values) == len(l.columns) && slices.ContainsFunc(l.moments(values), t.Style.Dates.Learn)
	}
	settled := settles(values) || settles(l.cutPlainly(source.current))
	for size := 0; !settled && size < mostBytes && len(source.ahead) < mostRows && source.scanner.Scan(); {
		line := source.scanner.Text()
		source.ahead, size, settled = append(source.ahead, line), size+len(line), settles(l.cutPlainly(line))
	}
}

// moments returns the dates among a row's values. One in a job's name says nothing of the others.
func (l *layout) moments(values []string) (found []string) {
	for i, c := range l.columns {
		if c.kind == kindMoment {
			found = append(found, values[i])
		}
	}
	return found
}

// cutPlainly cuts a line without regard to what its cells hold, so there may be too many.
func (l *layout) cutPlainly(line string) []string {
	if l.delimiter == "" {
		return l.cutFixed(line)
	} else if values := quotedCells(line, l.delimiter); len(values) >= len(l.columns) {
		return values
	}
	return strings.Split(line, l.delimiter)
}
