package findings

import "fmt"

// Statements is a list of sentences, each added only if it holds.
type Statements []string

// Add adds a sentence when it holds.
func (l *Statements) Add(when bool, format string, args ...any) {
	if when {
		*l = append(*l, fmt.Sprintf(format, args...))
	}
}
