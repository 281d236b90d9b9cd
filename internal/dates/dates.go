// Package dates reads dates as logs, spreadsheets and people write them.
// Its errors complete the sentence "VALUE ...", and the caller adds the position.
package dates

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // --timezone must work on machines without a zone database
)

// Order says how to read a date such as 03/04/2024.
type Order uint8

// The orders.
const (
	Unknown Order = iota
	DayFirst
	MonthFirst
)

// The ways in which a date can be wrong.
var (
	ErrNotDate   = errors.New("is not a date: write it like 2024-03-04 09:30:00")
	ErrAmbiguous = errors.New("could be day/month or month/day: pass --date-order dmy or --date-order mdy")
	errRange     = errors.New("is not between 1970 and 2261")
	errNoSuch    = errors.New("names a day or time that does not exist: check the order of day and month")
	errZoneName  = errors.New("has a zone abbreviation, which is ambiguous: write an offset such as +01:00, or remove it and pass --timezone")
)

// Parser reads dates. Those without a zone are in Zone, or in UTC if that is nil.
type Parser struct {
	Zone  *time.Location
	Order Order
	// Seen, if set, is told what the dates were like.
	Seen *Seen
}

// Seen counts the dates without a zone, and those of them that the clocks of the Parser's zone jumped over.
type Seen struct{ Local, Impossible int }

type fields struct {
	year, month, day, hour, minute, second, nanosecond int
	zone                                               *time.Location
}

// Parse returns s as Unix nanoseconds.
func (p *Parser) Parse(s string) (int64, error) {
	f, ok := plainISO(s)
	if !ok {
		var err error
		if f, err = anyForm(s, p.Order); err != nil {
			return 0, err
		}
	}
	local := f.zone == nil
	if local {
		if f.zone = p.Zone; f.zone == nil {
			f.zone = time.UTC
		}
	}
	if f.month < 1 || f.month > 12 || f.day < 1 || f.day > daysIn(f.year, f.month) || f.hour > 23 || f.minute > 59 || f.second > 60 {
		return 0, errNoSuch
	}
	t := time.Date(f.year, time.Month(f.month), f.day, f.hour, f.minute, f.second, f.nanosecond, f.zone)
	if t.Unix() < 0 || f.year > 2261 {
		return 0, errRange
	}
	if local && p.Seen != nil {
		if p.Seen.Local++; p.Zone != nil && t.Hour() != f.hour && f.second < 60 {
			p.Seen.Impossible++
		}
	}
	if local && p.Zone != nil {
		if first := t.Add(-time.Hour); first.Hour() == t.Hour() { // time.Date may give either of a repeated hour
			t = first
		}
	}
	return t.UnixNano(), nil
}

// NotBefore returns t, or if that is before earlier and in an hour that the zone's clocks repeat, the second such moment.
func (p *Parser) NotBefore(t, earlier int64) int64 {
	if second := t + int64(time.Hour); t < earlier && second >= earlier && p.Zone != nil &&
		time.Unix(0, t).In(p.Zone).Hour() == time.Unix(0, second).In(p.Zone).Hour() {
		return second
	}
	return t
}

// OrderOf returns the order that s proves, as 25/12/2024 does.
func OrderOf(s string) Order {
	f, err := anyForm(s, DayFirst)
	g, _ := anyForm(s, MonthFirst)
	switch {
	case err != nil || f.day == g.day:
		return Unknown
	case f.day > 12:
		return DayFirst
	case g.day > 12:
		return MonthFirst
	}
	return Unknown
}

func daysIn(year, month int) int {
	if month == 2 {
		return time.Date(year, time.March, 0, 0, 0, 0, 0, time.UTC).Day()
	}
	return 30 + (month+month/8)%2
}

// plainISO reads "2024-03-04 09:30:00", the form of nearly every row, without a pattern match.
func plainISO(s string) (f fields, ok bool) {
	if len(s) != len("2024-03-04 09:30:00") || s[4] != '-' || s[7] != '-' || s[10] != ' ' && s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return f, false
	}
	ok = true
	two := func(i int) int {
		ok = ok && s[i]-'0' <= 9 && s[i+1]-'0' <= 9
		return int(s[i]-'0')*10 + int(s[i+1]-'0')
	}
	f = fields{year: two(0)*100 + two(2), month: two(5), day: two(8), hour: two(11), minute: two(14), second: two(17)}
	return f, ok
}

var patterns = sync.OnceValue(func() (p struct{ clock, numeric, words *regexp.Regexp }) {
	p.clock = regexp.MustCompile(`(?:^|,? +|t|_)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *([ap]\.?m\.?)? *(?:utc|gmt)? *(z|[+-]\d\d(?::?\d\d)?|[a-z]{3,4}\b)?`)
	p.numeric = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d{1,2})[-/.] ?(\d{1,4})\.?$`)
	p.words = regexp.MustCompile(`[a-z]+|\d+(?:st|nd|rd|th)?`)
	return p
})

func anyForm(s string, order Order) (f fields, err error) {
	s = strings.ToLower(strings.Join(strings.Fields(s), " "))
	if m := patterns().clock.FindStringSubmatch(s); m != nil {
		if err := f.setClock(m); err != nil {
			return f, err
		}
		s = strings.TrimSpace(strings.Replace(s, m[0], " ", 1))
	}
	if m := patterns().numeric.FindStringSubmatch(s); m != nil {
		err = f.setNumericDay(m, order)
	} else {
		err = f.setWordedDay(s)
	}
	return f, err
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns let only digits, or nothing, through
	return n
}

func (f *fields) setClock(m []string) error {
	f.hour, f.minute, f.second, f.nanosecond = number(m[1]), number(m[2]), number(m[3]), number((m[4] + "000000000")[:9])
	if half := m[5]; half != "" {
		if f.hour > 12 {
			return errNoSuch
		}
		if f.hour %= 12; half[0] == 'p' {
			f.hour += 12
		}
	}
	switch zone := strings.ReplaceAll(m[6], ":", ""); {
	case zone == "z" || zone == "" && (strings.Contains(m[0], "utc") || strings.Contains(m[0], "gmt")):
		f.zone = time.UTC
	case zone == "":
	case zone[0] == '+' || zone[0] == '-':
		offset := number(zone[1:3])*3600 + number(zone[3:])*60
		if zone[0] == '-' {
			offset = -offset
		}
		f.zone = time.FixedZone("", offset)
	default:
		return errZoneName
	}
	return nil
}

func (f *fields) setNumericDay(m []string, order Order) error {
	first, second, third := number(m[1]), number(m[3]), number(m[4])
	if len(m[1]) == 4 {
		f.year, f.month, f.day = first, second, third
		return nil
	}
	if len(m[1]) == 3 || len(m[4])%2 != 0 {
		return ErrNotDate
	}
	if order == Unknown && m[2] == "." { // nobody writes the month first with dots
		order = DayFirst
	}
	if order == Unknown && first != second {
		return ErrAmbiguous
	}
	f.year, f.month, f.day = fullYear(third), second, first
	if order == MonthFirst {
		f.month, f.day = first, second
	}
	return nil
}

// setWordedDay reads "4 Mar 2024", "Monday, March 4th, 2024" and "04-Mar-24".
func (f *fields) setWordedDay(s string) error {
	var numbers []int
	for _, word := range patterns().words.FindAllString(s, -1) {
		if word[0] <= '9' {
			numbers = append(numbers, number(strings.TrimRight(word, "stndrh")))
		} else if month := nameIndex(word, "january february march april may june july august september october november december"); month > 0 {
			f.month = month
		} else if word != "at" && nameIndex(word, "monday tuesday wednesday thursday friday saturday sunday") == 0 {
			return ErrNotDate
		}
	}
	if f.month == 0 || len(numbers) != 2 {
		return ErrNotDate
	}
	if numbers[0] > 31 {
		numbers[0], numbers[1] = numbers[1], numbers[0]
	}
	f.day, f.year = numbers[0], fullYear(numbers[1])
	return nil
}

// nameIndex returns the place, from 1, of the name that word abbreviates, or 0.
func nameIndex(word, names string) int {
	for i, name := range strings.Fields(names) {
		if len(word) >= 3 && strings.HasPrefix(name, word) {
			return i + 1
		}
	}
	return 0
}

func fullYear(year int) int {
	switch {
	case year < 70:
		return year + 2000
	case year < 100:
		return year + 1900
	}
	return year
}
