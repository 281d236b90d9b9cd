// Package dates reads dates as logs, spreadsheets and people write them.
// Its errors complete the sentence "VALUE ...", and the caller adds the position.
package dates

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // --timezone must work on machines without a zone database
)

// Order says how to read a date such as 03/04/2024.
type Order uint8

// The orders. YearFirst is needed only where the year has two digits.
const (
	Unknown Order = iota
	DayFirst
	MonthFirst
	YearFirst
)

// OrderNamed returns the order that is called dmy, mdy or ymd in any case, or Unknown.
func OrderNamed(name string) Order {
	return map[string]Order{"dmy": DayFirst, "mdy": MonthFirst, "ymd": YearFirst}[strings.ToLower(name)]
}

// The ways in which a date can be wrong.
var (
	ErrNotDate   = errors.New("is not a date: write it like 2024-03-04 09:30:00")
	ErrAmbiguous = errors.New("could be day/month or month/day: pass --date-order dmy or --date-order mdy")
	errYearFirst = errors.New("could have its year first or last: pass --date-order ymd, dmy or mdy")
	errRange     = errors.New("is not between 1970 and 2261")
	errNoSuch    = errors.New("names a day or time that does not exist: check the order of day and month")
	errZoneName  = errors.New("has a zone abbreviation, which is ambiguous: pass --timezone, such as Europe/Berlin for CET")
)

// Parser reads the dates of one file. Those without a zone are in Zone, or in UTC if that is nil.
type Parser struct {
	Zone  *time.Location
	Order Order
	// Seen, if set, is told what the dates were like.
	Seen *Seen

	// learnt says that Order comes from the dates. short is the latest with a year of two digits, and varied says that their first numbers differ.
	learnt, varied bool
	short          [3]int
	// twice has both readings of the latest date, if the zone's clocks repeat it.
	twice [2]int64
}

// Seen counts the dates without a zone, and those of them that the clocks of the Parser's zone jumped over.
type Seen struct{ Local, Impossible int }

// Parse returns s as Unix nanoseconds. Of a local time that occurs twice, it returns the first.
func (p *Parser) Parse(s string) (int64, error) {
	f, ok := plainISO(s)
	if ok {
		return p.place(&f)
	}
	f, err := anyForm(s, p.Order)
	if errors.Is(err, ErrAmbiguous) && p.Learn(s) {
		f, err = anyForm(s, p.Order)
	}
	if err != nil {
		return 0, err
	} else if p.yearMayBeFirst(f.short) {
		return 0, errYearFirst
	}
	return p.place(&f)
}

// Learn takes the order that s proves, as 25/12/2024 does, and reports whether the order is now known.
func (p *Parser) Learn(s string) bool {
	if p.Order != Unknown {
		return true
	}
	// A file may be searched through, so the usual date that proves nothing is spared the patterns.
	if before, after, ok := strings.Cut(s, "/"); ok && len(before) <= 2 {
		middle, _, _ := strings.Cut(after, "/")
		if number(before) <= 12 && number(middle) <= 12 {
			return false
		}
	}
	f, err := anyForm(s, DayFirst)
	g, _ := anyForm(s, MonthFirst)
	switch {
	case err != nil || f.day == g.day:
		return false
	case f.day > 12:
		p.Order, p.learnt = DayFirst, true
	case g.day > 12:
		p.Order, p.learnt = MonthFirst, true
	}
	return p.learnt
}

// yearMayBeFirst spots 24/03/05 after 24/03/04, which would pass for the same day a year later.
func (p *Parser) yearMayBeFirst(short [3]int) bool {
	last := p.short
	if short[0] == 0 || p.Order != Unknown && !p.learnt {
		return false
	}
	p.short, p.varied = short, p.varied || last[0] != 0 && last[0] != short[0]
	return !p.varied && last[0] != 0 && last[1] == short[1] && last[2] != short[2]
}

func (p *Parser) place(f *fields) (int64, error) {
	local, zone := f.zone == nil, f.zone
	if local {
		if zone = p.Zone; zone == nil {
			zone = time.UTC
		}
	}
	if f.month < 1 || f.month > 12 || f.day < 1 || f.day > daysIn(f.year, f.month) || f.hour > 23 || f.minute > 59 || f.second > 60 {
		return 0, errNoSuch
	}
	t := time.Date(f.year, time.Month(f.month), f.day, f.hour, f.minute, f.second, f.nanosecond, zone)
	if t.Unix() < 0 || f.year > 2261 {
		return 0, errRange
	}
	if local && p.Seen != nil {
		if p.Seen.Local++; p.Zone != nil && t.Hour() != f.hour && f.second < 60 {
			p.Seen.Impossible++
		}
	}
	if p.twice = [2]int64{}; local && p.Zone != nil {
		return p.inZone(t, f.abbreviation)
	} else if local && f.abbreviation != "" {
		return 0, errZoneName
	}
	return t.UnixNano(), nil
}

// inZone deals with a repeated hour, of which time.Date may give either.
func (p *Parser) inZone(t time.Time, abbreviation string) (int64, error) {
	first, second := t, t
	if before := t.Add(-time.Hour); before.Hour() == t.Hour() {
		first = before
	} else if after := t.Add(time.Hour); after.Hour() == t.Hour() {
		second = after
	}
	if abbreviation == "" {
		p.twice = [2]int64{first.UnixNano(), second.UnixNano()}
		return first.UnixNano(), nil
	}
	for _, t := range []time.Time{first, second} {
		if name, _ := t.Zone(); strings.EqualFold(name, abbreviation) {
			return t.UnixNano(), nil
		}
	}
	return 0, fmt.Errorf("names a zone that %s was not in then: pass the log's own --timezone", p.Zone)
}

// Second returns the later reading of t, the date that was read last, or t if it has only one.
func (p *Parser) Second(t int64) int64 {
	if t == p.twice[0] {
		return p.twice[1]
	}
	return t
}

// NotBefore returns t, the date that was read last, or its later reading if only that is not before earlier.
func (p *Parser) NotBefore(t, earlier int64) int64 {
	if t < earlier && p.Second(t) >= earlier {
		return p.Second(t)
	}
	return t
}

// InOrder is NotBefore for the dates of a column, for as long as those have only risen. latest is the last of them, or then -1.
func (p *Parser) InOrder(t int64, latest *int64) int64 {
	if *latest >= 0 {
		if t = p.NotBefore(t, *latest); t < *latest {
			*latest = -1
		} else {
			*latest = t
		}
	}
	return t
}

// DayNumber returns the seconds from 1970 for a number by which a spreadsheet stands for a time from 1990 to 2049.
func DayNumber(s string) (seconds float64, ok bool) {
	const from, to, unixDay = 32874, 54789, 25569
	days, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	return (days - unixDay) * 86400, err == nil && days >= from && days < to
}

// ParseDayNumber is Parse for what DayNumber accepts.
func (p *Parser) ParseDayNumber(s string) (int64, error) {
	seconds, ok := DayNumber(s)
	if !ok {
		return 0, ErrNotDate
	}
	return p.Parse(time.Unix(int64(math.Round(seconds)), 0).UTC().Format(time.DateTime))
}

// MayChange reports whether t, a local time that was read as UTC, is in the early hours of a
// Sunday on which North America, Europe, Australia or New Zealand changes its clocks.
func MayChange(t int64) bool {
	const firstSunday = 3 // of 1970, in days
	if hours := t / int64(time.Hour); hours/24%7 != firstSunday || hours%24 > 4 {
		return false
	}
	_, month, day := time.Unix(0, t).UTC().Date()
	switch month {
	case time.March:
		return day >= 8 && day <= 14 || day >= 25
	case time.September:
		return day >= 24
	case time.October:
		return day <= 7 || day >= 25
	}
	return day <= 7 && (month == time.April || month == time.November)
}

func daysIn(year, month int) int {
	if month == 2 {
		return time.Date(year, time.March, 0, 0, 0, 0, 0, time.UTC).Day()
	}
	return 30 + (month+month/8)%2
}
