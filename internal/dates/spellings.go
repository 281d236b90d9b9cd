package dates

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dryrack.example/dryrack/internal/lazy"
)

// fields are a date as it is written.
type fields struct {
	year, month, day, hour, minute, second, nanosecond int
	zone                                               *time.Location
	// abbreviation is that of a zone, such as "cet". short has the three numbers of a day like 24/03/04.
	abbreviation string
	short        [3]int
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

var (
	clock      = lazy.Regexp(`(?:^|,? +|[t_:-])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *([ap]\.? ?m\b\.?)? *(?:utc|gmt)? *(?:(z|[+-]\d\d(?::?\d\d)?)(?: [a-z]{3,4}$)?|([a-z]{3,4}\b))?`)
	numericDay = lazy.Regexp(`^(\d{1,4})([-/.]) ?(\d{1,2})[-/.] ?(\d{1,4})\.?$`)
	words      = lazy.Regexp(`\pL+|\d+(?:st|nd|rd|th|er)?`)
	// These two have no colons in the time: 20240304T093000, and 4.3.2024 9.30.00 or 2024-03-04_09-30-00.
	compact  = lazy.Regexp(`^(\d{4})(\d\d)(\d\d)(?:[t _-](\d\d):?(\d\d):?(\d\d)?|(\d\d)(\d\d)(\d\d)$)`)
	oddClock = lazy.Regexp(`^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})[ t_-](\d{1,2})[-.h](\d\d)(?:[-.](\d\d))?`)
	// eastern matches the half of the day, which Chinese, Japanese and Korean put before the time.
	eastern = lazy.Regexp(`(?:(上午|午前|오전)|下午|午後|오후) ?([\d:]+)`)
	signs   = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("年", "-", "月", "-", "日", " ", "년", "-", "월", "-", "일", " ", "时", ":", "時", ":", "分", ":", "秒", "", " uhr", "")
	})
)

// usual rewrites the rarer spellings as ones that clock and the patterns of days match.
func usual(s string) string {
	s, _, _ = strings.Cut(strings.ToLower(strings.Join(strings.Fields(s), " ")), " (") // JavaScript adds the zone's name
	if m := eastern().FindStringSubmatch(s); m != nil {
		s = strings.Replace(s, m[0], " "+m[2]+map[bool]string{true: " pm", false: " am"}[m[1] == ""], 1)
	}
	s = strings.TrimRight(signs().Replace(s), ": ")
	if m := compact().FindStringSubmatch(s); m != nil {
		return m[1] + "-" + m[2] + "-" + m[3] + " " + m[4] + m[7] + ":" + m[5] + m[8] + ":" + cmp.Or(m[6]+m[9], "00") + s[len(m[0]):]
	} else if m := oddClock().FindStringSubmatch(s); m != nil {
		return m[1] + " " + m[2] + ":" + m[3] + ":" + cmp.Or(m[4], "00") + s[len(m[0]):]
	}
	return s
}

func anyForm(s string, order Order) (f fields, err error) {
	s = usual(s)
	var clockErr error
	if m := clock().FindStringSubmatch(s); m != nil {
		clockErr, s = f.setClock(m), strings.TrimSpace(strings.Replace(s, m[0], " ", 1))
	}
	if m := numericDay().FindStringSubmatch(s); m != nil {
		err = f.setNumericDay(m, order)
	} else {
		err = f.setWordedDay(s)
	}
	return f, cmp.Or(err, clockErr)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // anything else is 0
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
	f.abbreviation = m[7]
	switch zone := strings.ReplaceAll(m[6], ":", ""); {
	case zone == "z" || zone == "" && (strings.Contains(m[0], "utc") || strings.Contains(m[0], "gmt")):
		f.zone = time.UTC
	case zone != "":
		offset := number(zone[1:3])*3600 + number(zone[3:])*60
		if zone[0] == '-' {
			offset = -offset
		}
		f.zone = time.FixedZone("", offset)
	}
	return nil
}

func (f *fields) setNumericDay(m []string, order Order) error {
	first, second, third := number(m[1]), number(m[3]), number(m[4])
	if len(m[1]) == 4 || order == YearFirst && len(m[1]) == 2 && len(m[4]) <= 2 {
		f.year, f.month, f.day = fullYear(first), second, third
		return nil
	}
	if len(m[1]) == 3 || len(m[4])%2 != 0 {
		return ErrNotDate
	}
	if len(m[4]) == 2 && m[2] != "." {
		f.short = [3]int{first, second, third}
	}
	if order == YearFirst {
		return errNoSuch
	} else if order == Unknown && m[2] == "." { // nobody writes the month first with dots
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

// months has each month's names in English, German, French and Spanish.
var months = [...]string{
	"january januar jänner janvier enero", "february februar février fevrier febrero", "march märz maerz mrz mars marzo", "april avril abril",
	"may mai mayo", "june juni juin junio", "july juli juillet julio", "august août aout agosto", "september septembre septiembre",
	"october oktober octobre octubre", "november novembre noviembre", "december dezember décembre decembre diciembre",
}

// setWordedDay reads "4 Mar 2024", "Monday, March 4th, 2024", "04-Mar-24" and "4. März 2024".
func (f *fields) setWordedDay(s string) error {
	var numbers []int
	for _, word := range words().FindAllString(s, -1) {
		abbreviates := func(names string) bool { return len(word) >= 3 && strings.Contains(" "+names, " "+word) }
		if word[0] <= '9' {
			numbers = append(numbers, number(strings.TrimRight(word, "stndrhe")))
		} else if month := slices.IndexFunc(months[:], abbreviates); month >= 0 && f.month == 0 && word != "jui" {
			f.month = month + 1
		} else if !slices.Contains([]string{"at", "um", "à", "de"}, word) && !abbreviates("monday tuesday wednesday thursday friday saturday sunday") {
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

func fullYear(year int) int {
	switch {
	case year < 70:
		return year + 2000
	case year < 100:
		return year + 1900
	}
	return year
}
