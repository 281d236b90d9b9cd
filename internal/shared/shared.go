// Package shared finds, for tests, the public data that cannot be committed.
package shared

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file in the folder "shared" beside the checkout, or skips the test.
func Path(t testing.TB, name string) string {
	t.Helper()
	// Found from the test's folder, since -trimpath hides the source's.
	root, _ := os.Getwd()
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	path := filepath.Join(root, "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: this test reads ../shared/%s, which is not here", name)
	}
	return path
}
