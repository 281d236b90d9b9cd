package table

import (
	"errors"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
)

var errAmbiguousMark = errors.New("could have a decimal mark or a thousands separator: pass --decimal point or --decimal comma")

// grouped matches a number whose thousands are set apart, and captures its leading digits, its groups and the rest.
var grouped = lazy.Regexp(`^([+-]?[1-9]\d{0,2})((?:[,.' _\x{a0}\x{202f}\x{2009}\x{2019}]\d{3})+)(\D.*)?$`)

// telling matches a number with a decimal comma, or with thousands set apart by points. A number with a
// decimal point proves nothing of other columns, as it may be an id or a version.
var telling = lazy.Regexp(`^-?(\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)$`)

// number returns c's cell with a decimal point and without thousands separators.
func (t *Table) number(c Column) string {
	cell := t.cell(c)
	plain := true
	for i := 0; i < len(cell) && plain; i++ {
		plain = cell[i]-'0' <= 9 || cell[i] == '.' && t.header.separator == ',' && t.style.Decimal != ','
	}
	if plain {
		return cell
	}
	mark, ambiguous := decimalMark(cell)
	if ambiguous {
		mark = t.settleMark(c, mark)
	}
	return withPoint(cell, mark)
}

// withPoint rewrites a number whose decimal mark is known.
func withPoint(cell string, mark byte) string {
	if m := grouped().FindStringSubmatch(cell); m != nil {
		cell = m[1] + strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' || r == rune(mark) {
				return r
			}
			return -1
		}, m[2]) + m[3]
	}
	if at := strings.IndexByte(cell, ','); mark == ',' && at >= 0 && !strings.HasPrefix(cell[at:], ", ") {
		cell = cell[:at] + "." + cell[at+1:]
	}
	return cell
}

// decimalMark returns the decimal mark that cell shows, or 0. If it is like
// "1,234", it returns the mark that it has and says that this is ambiguous.
func decimalMark(cell string) (mark byte, ambiguous bool) {
	last := strings.LastIndexAny(cell, ".,")
	if last < 0 {
		return 0, false
	}
	mark = cell[last]
	if strings.IndexByte(cell, mark) < last { // only thousands separators come twice
		return otherMark(mark), false
	}
	m := grouped().FindStringSubmatch(cell)
	return mark, m != nil && len(m[2]) == len(",000") && m[2][0] == mark
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// settleMark finds the file's decimal mark from a cell that leaves no doubt, or else from its separator.
func (t *Table) settleMark(c Column, seen byte) byte {
	settles := func(cell string) bool {
		if mark, ambiguous := decimalMark(cell); !ambiguous {
			t.style.Decimal = mark
		}
		return t.style.Decimal != 0
	}
	if t.style.Decimal == 0 {
		t.lookAhead(c, settles)
	}
	// Other columns help, but only with cells that are plainly numbers.
	for i := 0; i < len(t.used) && t.style.Decimal == 0 && (t.header.separator != ',' || seen == ','); i++ {
		if t.used[i] {
			t.lookAhead(Column{index: i}, func(cell string) bool { return telling().MatchString(cell) && settles(cell) })
		}
	}
	switch {
	case t.style.Decimal != 0:
	case t.header.separator == ';' && seen == ',':
		t.style.Decimal = ','
	case t.header.separator == ',' || t.header.separator != ';' && seen == '.':
		t.style.Decimal = '.'
	case t.style.Whole:
		t.style.Decimal = otherMark(seen)
	default:
		t.Bad(c, errAmbiguousMark)
	}
	return t.style.Decimal
}
