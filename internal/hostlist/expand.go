// Package hostlist reads and writes Slurm host lists such as "n[01-04,07],login".
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/textfile"
)

// Expand returns the names in list, in order. It refuses to make more than most.
func Expand(list string, most int) ([]string, error) {
	var names []string
	for _, item := range splitItems(list) {
		more, err := expandItem(item, most-len(names))
		if errors.Is(err, errTooMany) {
			err = fmt.Errorf("it has too many names: the most is %d", most)
		}
		if err != nil {
			return nil, fmt.Errorf("host list %s: %w", textfile.Quote(list), err)
		}
		names = append(names, more...)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("host list %q names no node: write it like n[01-48]", list)
	}
	return names, nil
}

// longestName is that of DNS. It also bounds the memory that a short list can ask for.
const longestName = 255

var errTooMany = errors.New("too many names")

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

func expandItem(item string, most int) ([]string, error) {
	names := []string{""}
	for item != "" {
		text, rest, opened := strings.Cut(item, "[")
		ranges, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(text, "]") {
			return nil, errors.New("its brackets do not match")
		}
		numbers := []string{""}
		if opened {
			var err error
			if numbers, err = expandRanges(ranges, most); err != nil {
				return nil, err
			}
		}
		if len(names)*len(numbers) > most {
			return nil, errTooMany
		} else if len(names[0])+len(text)+len(numbers[0]) > longestName {
			return nil, fmt.Errorf("it has a name of over %d characters: check for a missing comma", longestName)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+text+number)
			}
		}
		names, item = longer, rest
	}
	return names, nil
}

func expandRanges(ranges string, most int) ([]string, error) {
	var numbers []string
	for r := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(r), "-")
		if !isRange {
			to = from
		}
		low, errLow := strconv.ParseUint(from, 10, 62)
		high, errHigh := strconv.ParseUint(to, 10, 62)
		if errLow != nil || errHigh != nil || high < low || len(from) > longestName {
			return nil, fmt.Errorf("%q is not a number or a rising range such as 01-48", r)
		}
		if int64(high-low) >= int64(most-len(numbers)) {
			return nil, errTooMany
		}
		for n := low; n <= high; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}
