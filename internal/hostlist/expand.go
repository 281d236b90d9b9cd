// Package hostlist reads and writes Slurm host lists such as "n[01-04,07],login".
package hostlist

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/textfile"
)

// ErrTooMany is in the error for a list that is sound but too long.
var ErrTooMany = errors.New("it has too many names")

// longestName is that of DNS. It also bounds the memory that a short list can ask for.
const longestName = 255

// piece is a text and the bracket after it, if there is one.
type piece struct {
	text   string
	ranges []numbers
}

type numbers struct {
	low, high uint64
	width     int
}

// Expand returns the names in list, in order. It refuses to make more than most.
func Expand(list string, most int) ([]string, error) {
	items, count, err := parse(list, most)
	if err != nil {
		return nil, err
	}
	names := make([]string, 0, count)
	for _, pieces := range items {
		names = appendNames(names, "", pieces)
	}
	return names, nil
}

// Count returns as many names as Expand would, or its error, without making them.
func Count(list string, most int) (int, error) {
	_, count, err := parse(list, most)
	return count, err
}

func appendNames(names []string, prefix string, pieces []piece) []string {
	if len(pieces) == 0 {
		return append(names, prefix)
	}
	p := pieces[0]
	if p.ranges == nil {
		return append(names, prefix+p.text)
	}
	for _, r := range p.ranges {
		for n := r.low; n <= r.high; n++ {
			names = appendNames(names, fmt.Sprintf("%s%s%0*d", prefix, p.text, r.width, n), pieces[1:])
		}
	}
	return names
}

func parse(list string, most int) (items [][]piece, count int, err error) {
	for _, item := range splitItems(list) {
		pieces, n, err := parseItem(item, most-count)
		if errors.Is(err, ErrTooMany) {
			err = fmt.Errorf("%w: the most is %d", err, most)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("host list %s: %w", textfile.Quote(list), err)
		}
		items, count = append(items, pieces), count+n
	}
	if count == 0 {
		return nil, 0, fmt.Errorf("host list %q names no node: write it like n[01-48]", list)
	}
	return items, count, nil
}

// splitItems cuts list at the commas and spaces outside brackets.
func splitItems(list string) []string {
	inside := false
	return strings.FieldsFunc(list, func(r rune) bool {
		if r == '[' || r == ']' {
			inside = r == '['
		}
		return !inside && (r == ',' || unicode.IsSpace(r))
	})
}

func parseItem(item string, most int) (pieces []piece, count int, err error) {
	count = 1
	for length := 0; item != ""; {
		text, rest, opened := strings.Cut(item, "[")
		inside, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(text, "]") {
			return nil, 0, errors.New("its brackets do not match")
		}
		p, n := piece{text: text}, 1
		if opened {
			if p.ranges, n, err = parseRanges(inside, most); err != nil {
				return nil, 0, err
			}
			length += slices.MaxFunc(p.ranges, func(a, b numbers) int { return a.width - b.width }).width
		}
		if length += len(text); n > most/count {
			return nil, 0, ErrTooMany
		} else if length > longestName {
			return nil, 0, fmt.Errorf("it has a name of over %d characters: check for a missing comma", longestName)
		}
		pieces, count, item = append(pieces, p), count*n, rest
	}
	return pieces, count, nil
}

func parseRanges(list string, most int) (ranges []numbers, count int, err error) {
	for r := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(r), "-")
		if !isRange {
			to = from
		}
		low, errLow := strconv.ParseUint(from, 10, 62)
		high, errHigh := strconv.ParseUint(to, 10, 62)
		if errLow != nil || errHigh != nil || high < low || len(from) > longestName {
			return nil, 0, fmt.Errorf("%q is not a number or a rising range such as 01-48", r)
		}
		if int64(high-low) >= int64(most-count) {
			return nil, 0, ErrTooMany
		}
		ranges, count = append(ranges, numbers{low, high, len(from)}), count+int(high-low)+1
	}
	return ranges, count, nil
}
