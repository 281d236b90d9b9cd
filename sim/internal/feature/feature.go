// Package feature evaluates a job's constraint on a node's features.
package feature

import (
	"slices"
	"strings"
)

// Holds reports whether a node with those features meets the constraint. As in Slurm, & and | apply from
// left to right. "[a|b]", which wants all nodes alike, is read as "(a|b)", and "[a*2&b*1]" as "(a|b)" too.
func Holds(constraint string, features []string) bool {
	if strings.Contains(constraint, "*") && strings.Contains(constraint, "[") {
		constraint = strings.ReplaceAll(constraint, "&", "|")
	}
	type level struct{ value, or bool }
	now, outer := level{value: true}, []level(nil)
	take := func(value bool) {
		if now.or {
			now.value = now.value || value
		} else {
			now.value = now.value && value
		}
	}
	for rest := constraint; rest != ""; {
		length := 1
		switch rest[0] {
		case '&', ',', '|':
			now.or = rest[0] == '|'
		case '(', '[':
			outer, now = append(outer, now), level{value: true}
		case ')', ']':
			if last := len(outer) - 1; last >= 0 {
				inner := now.value
				now, outer = outer[last], outer[:last]
				take(inner)
			}
		case ' ', '"', '\'':
		default:
			if length = strings.IndexAny(rest, "&,|()[] \"'"); length < 0 {
				length = len(rest)
			}
			name, _, _ := strings.Cut(rest[:length], "*")
			take(name == "" || slices.Contains(features, name))
		}
		rest = rest[length:]
	}
	return now.value
}
