// Package suggest words the error for a name that is not among the choices.
package suggest

import (
	"fmt"
	"strings"
)

// Unknown returns an error that names the value, the likely fix and the choices.
func Unknown(kind, value string, choices []string) error {
	if len(choices) == 0 {
		return fmt.Errorf("unknown %s %q: there are none to choose from", kind, value)
	}
	return fmt.Errorf("unknown %s %q%s: the choices are %s", kind, value, Hint(value, choices), strings.Join(choices, ", "))
}

// Hint returns ` (did you mean "x"?)` for the choice that value probably is a slip for, or nothing.
func Hint(value string, choices []string) string {
	const longest = 64
	if value == "" || len(value) > longest {
		return ""
	}
	best, least := "", len(value)/3+1
	for _, choice := range choices {
		a, b := strings.ToLower(value), strings.ToLower(choice)
		d := distance(a, b)
		if len(a) >= 3 && strings.HasPrefix(b, a) {
			d = min(d, 1)
		}
		if d < least {
			best, least = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, d[i-1][j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
