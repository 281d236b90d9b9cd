package slurmconf

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
)

// pair is one KEY=VALUE, with its file and line.
type pair struct{ key, value, where string }

func (p pair) is(keys ...string) bool { return among(p.key, keys...) }

// with returns p with a part of its value.
func (p pair) with(value string) pair { return pair{p.key, value, p.where} }

// record is the pairs of a line, or of several: a later pair overrides an earlier one.
type record []pair

// get returns the last pair with one of the keys, in any case. Its value is empty if there is none.
func (r record) get(keys ...string) pair {
	for _, p := range slices.Backward(r) {
		if p.is(keys...) {
			return p
		}
	}
	return pair{key: keys[0]}
}

func (r record) value(keys ...string) string { return r.get(keys...).value }

func (r record) without(keys ...string) record {
	return slices.DeleteFunc(slices.Clone(r), func(p pair) bool { return p.is(keys...) })
}

// then returns r with the pairs of more in place of those with the same keys.
func (r record) then(more record) record {
	kept := slices.DeleteFunc(slices.Clone(r), func(p pair) bool { return more.get(p.key).where != "" })
	return append(kept, more...)
}

func among(word string, choices ...string) bool { return spelling(word, choices) != "" }

// spelling returns the choice that is word in any case, or "".
func spelling(word string, choices []string) string {
	for _, choice := range choices {
		if strings.EqualFold(word, choice) {
			return choice
		}
	}
	return ""
}

// words splits a list at its commas.
func words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// items splits a list such as "bf_window=60,defer". A flag has an empty value.
func items(p pair) record {
	var r record
	for _, word := range words(p.value) {
		key, value, _ := strings.Cut(word, "=")
		r = append(r, pair{key, value, p.where})
	}
	return r
}

// logicalLines yields the lines that are not blank, without comments and with continuations joined,
// each with the number of its first line.
func logicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number, first := 0, 1
		for line := range strings.Lines(text + "\n\n") {
			number++
			line, continues := strings.CutSuffix(strings.TrimRightFunc(uncomment(line), unicode.IsSpace), `\`)
			if joined.WriteString(line); continues {
				continue
			}
			if whole := strings.TrimSpace(joined.String()); whole != "" && !yield(first, whole) {
				return
			}
			joined.Reset()
			first = number + 1
		}
	}
}

func uncomment(line string) string {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] != '\\') {
			line = line[:i]
			break
		}
	}
	return strings.ReplaceAll(line, `\#`, "#")
}

// parseLine splits a line that is not blank into its pairs. KEY+=VALUE becomes KEY=+VALUE, and likewise with a minus.
func parseLine(line, where string) (record, error) {
	var r record
	for line != "" {
		before, rest, found := strings.Cut(line, "=")
		key, sign := strings.TrimSpace(before), ""
		if strings.HasSuffix(key, "+") || strings.HasSuffix(key, "-") {
			key, sign = strings.TrimSpace(key[:len(key)-1]), key[len(key)-1:]
		}
		if !found || key == "" || strings.ContainsFunc(key, notInKey) {
			return nil, fmt.Errorf("%s: %s is not KEY=VALUE: write a list without spaces, put double quotes round a value that has some, and begin a comment with #",
				where, textfile.Quote(line))
		}
		line = strings.TrimLeftFunc(rest, unicode.IsSpace)
		value, after := cutWord(line)
		switch {
		case strings.HasPrefix(line, `"`):
			if value, after, found = strings.Cut(line[1:], `"`); !found {
				return nil, fmt.Errorf("%s: the value of %s, %s, has no closing quote: add one", where, key, textfile.Quote(line))
			}
		case strings.HasPrefix(line, "“") || strings.HasPrefix(line, "”"):
			return nil, fmt.Errorf(`%s: the value of %s, %s, has curly quotes: write plain ones (")`, where, key, textfile.Quote(line))
		case len(r) > 0 && before == key && line != rest && strings.Contains(value, "=") && !strings.Contains(key, "TRES"):
			value, after = "", line // as in "Nodes= Default=YES"
		}
		if r = append(r, pair{key, sign + strings.TrimSpace(value), where}); len(r) > mostKeys {
			return nil, fmt.Errorf("%s: the line has over %s keys: check that it is the file you meant", where, quantity.Commas(mostKeys))
		}
		line = strings.TrimSpace(after)
	}
	return r, nil
}

func notInKey(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.'
}

func cutWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}
