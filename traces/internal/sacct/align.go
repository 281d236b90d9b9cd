package sacct

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/dates"
)

// kind is what a column's values look like. sacct does not escape its delimiter,
// so only their looks tell where a row with too many cells is to be cut.
type kind uint8

const (
	kindOther kind = iota
	kindBlank
	kindWord
	kindWords
	kindHosts
	kindTRES
	kindNumber
	kindSpan
	kindID
	kindMoment
	kindState
	kindFeatures
	kindText
	kindPath
	kindCommand
)

// isText says that a user chooses the value freely.
func (k kind) isText() bool { return k >= kindFeatures }

// The costs of reading a value in a column. The cheapest reading of a row is taken.
const (
	impossible = 1 << 30
	unusual    = 2
	unlikely   = 8
)

// cost says how badly value, which takes that many extra pieces of its row, suits column i.
func (l *layout) cost(i int, value string, extra int) int {
	k := l.columns[i].kind
	if k.isText() {
		return l.textCost(k, value, extra)
	}
	if strings.Contains(value, "\n") || extra > 0 && (k <= kindWord || l.delimiter != "," && k < kindNumber) {
		return impossible
	}
	if value = strings.Trim(value, ` "`); value == "" {
		f := l.columns[i].field
		return costUnless(k != kindID && k != kindState, impossible) + costUnless(f != fieldUser && f != fieldPartition, unusual+1)
	}
	return l.valueCost(i, value, extra)
}

// valueCost is the cost of a value that is not empty, in a column that is not free text.
func (l *layout) valueCost(i int, value string, extra int) int {
	digit := value[0]-'0' <= 9
	switch k := l.columns[i].kind; k {
	case kindOther:
		return 0
	case kindWord, kindWords:
		cost := 3 * extra
		for word := range strings.SplitSeq(value, ",") {
			cost += costUnless(word != "" && !strings.ContainsAny(word, " ="), unlikely) + costUnless(l.seen != nil && l.seen[i][word], unusual)
		}
		return cost
	case kindHosts:
		last := value[len(value)-1]
		return costUnless(value == "None assigned" || balanced(value) && !strings.ContainsAny(value, " =:") && last != ',', impossible) +
			costUnless(extra == 0 || last == ']' || last-'0' <= 9, unlikely)
	case kindTRES:
		return tresCost(value)
	case kindNumber, kindSpan:
		return costUnless(digit && (extra == 0 || l.delimiter == ":") && (k == kindNumber || strings.Contains(value, ":")) || isNoLimit(value), impossible)
	case kindID:
		job, _, _ := strings.Cut(value, ".")
		_, err := parseID(job)
		return costUnless(err == nil && (extra == 0 || strings.HasSuffix(value, "]")), impossible)
	case kindMoment:
		_, err := parseMoment(value, &dates.Parser{})
		return costUnless(err == nil || digit && extra == 0 && strings.Count(value, "/") == 2, impossible)
	case kindState:
		_, _, ok := parseState(value)
		return costUnless(ok && (extra == 0 || l.delimiter == " "), impossible)
	}
	return impossible
}

func costUnless(ok bool, cost int) int {
	if ok {
		return 0
	}
	return cost
}

func balanced(s string) bool {
	return strings.Count(s, "[") == strings.Count(s, "]") && strings.Count(s, "(") == strings.Count(s, ")")
}

func (l *layout) textCost(k kind, value string, extra int) int {
	cost := unusual*extra + costUnless(!strings.HasPrefix(value, l.delimiter) && !strings.HasSuffix(value, l.delimiter), 2*unusual)
	switch {
	case value == "":
	case k == kindFeatures: // "a|b" is everyday here
		sound := balanced(value) && !strings.ContainsAny(value, " \n/") && strings.Trim(value, "|&,") == value
		cost += costUnless(sound, unlikely) - unusual*extra
	case k == kindPath:
		cost += costUnless(value[0] == '/', unlikely)
	case k == kindCommand:
		first, _, _ := strings.Cut(value, " ")
		cost += costUnless(!strings.Contains(first, l.delimiter) && programOf(first) != "", unlikely) - extra/2
	}
	return cost
}

// tresCost finds where one list ends and the next begins: no name comes twice, and they are usually sorted.
func tresCost(list string) (cost int) {
	names, before := make([]string, 0, 16), ""
	for item := range strings.SplitSeq(list, ",") {
		name, _, ok := strings.Cut(item, "=")
		if !ok || slices.Contains(names, name) || len(names) > 100 {
			return impossible
		}
		cost += costUnless(item > before, 1)
		names, before = append(names, name), item
	}
	return cost + costUnless(slices.Contains(names, "cpu"), unusual)
}

// align returns the likeliest cells of row, or nil if there are none.
func (l *layout) align(row string) []string {
	starts := []int{0}
	for piece := range strings.SplitSeq(row, l.delimiter) {
		starts = append(starts, starts[len(starts)-1]+len(piece)+len(l.delimiter))
	}
	spare := len(starts) - 1 - len(l.columns)
	const mostStates = 1 << 22
	if spare < 0 || spare > mostStates/len(l.columns) {
		return nil
	}
	value := func(i, from, to int) string { return row[starts[i+from] : starts[i+to+1]-len(l.delimiter)] }
	// best[i*width+n] is the cheapest way for the columns before i to take n of the spare pieces.
	type way struct{ cost, from int }
	width, budget := spare+1, 1<<28
	best := slices.Repeat([]way{{cost: impossible}}, (len(l.columns)+1)*width)
	best[0].cost = 0
	for i, c := range l.columns {
		for from, before := range best[i*width : (i+1)*width] {
			first := from
			if i == len(l.columns)-1 {
				first = spare
			}
			for to := first; to <= spare && before.cost < impossible; to++ {
				v := value(i, from, to)
				if budget -= len(v) + 16; budget < 0 {
					return nil
				}
				cost := l.cost(i, v, to-from)
				if next := &best[(i+1)*width+to]; cost < impossible && before.cost+cost < next.cost {
					*next = way{before.cost + cost, from}
				}
				// Only a list in brackets, or a time cut at its colons, can come right by growing.
				if cost >= impossible && !c.kind.isText() && balanced(v) && (l.delimiter != ":" || to-from > 2) {
					break
				}
			}
		}
	}
	if best[len(best)-1].cost >= impossible {
		return nil
	}
	values := make([]string, len(l.columns))
	for i, to := len(values)-1, spare; i >= 0; i-- {
		from := best[(i+1)*width+to].from
		values[i], to = value(i, from, to), from
	}
	l.learn(values)
	return values
}

// learn remembers the names in a row that has been cut.
func (l *layout) learn(values []string) {
	const mostNames = 10_000
	for i, c := range l.columns {
		if len(l.seen) == i {
			l.seen = append(l.seen, map[string]bool{})
		}
		if (c.kind == kindWord || c.kind == kindWords) && len(l.seen[i]) < mostNames {
			for word := range strings.SplitSeq(values[i], ",") {
				if !l.seen[i][word] {
					l.seen[i][strings.Clone(word)] = true
				}
			}
		}
	}
}

// beginsRow tells a row, even a damaged one, from a further line of the text above it.
func (l *layout) beginsRow(line string, above []string) bool {
	full := func(line string) bool { return strings.Count(line, l.delimiter) >= len(l.columns)-1 }
	if full(line) && (l.columns[0].kind.isText() || len(above) == 0 || slices.ContainsFunc(above, full)) {
		return true
	}
	for i, c := range l.columns {
		value, rest, more := strings.Cut(line, l.delimiter)
		if line = rest; !more || c.kind.isText() && i == 0 || l.cost(i, value, 0) >= impossible {
			break
		} else if c.kind == kindID || c.kind == kindMoment || c.kind == kindState {
			return true
		}
	}
	return false
}

// goesOn reports whether a row of these lines may have stopped within a text.
func (l *layout) goesOn(lines []string) bool {
	if len(lines) == 0 || l.delimiter == "" {
		return false
	}
	last := len(l.columns) - 1
	if l.columns[last].kind == kindBlank {
		return !strings.HasSuffix(lines[len(lines)-1], l.delimiter)
	}
	if len(lines) > 1 || l.columns[last].kind == kindCommand {
		return true
	}
	return strings.Count(lines[0], l.delimiter) < last || l.columns[last].kind.isText()
}
