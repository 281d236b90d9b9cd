// Package listing keeps, for tests, a list of what users have been promised.
package listing

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Check fails if a line of the file is missing from lines, which breaks a promise, or if lines has a new one.
// With UPDATE set it adds the new ones to the file. It never takes one out.
func Check(t testing.TB, path string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(lines, line) {
			t.Errorf("gone or changed, which breaks programs that use it: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, lines))))
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(promised, line) {
			t.Errorf("not in %s; if it is to be kept for good, add it with UPDATE=1: %s", path, line)
		}
	}
}
