package fuzzing

import (
	"os"
	"testing"
)

// Save writes a fuzz target's input. It makes a new file, as ext4 would write one that is overwritten through to the disk.
func Save(t testing.TB, path, text string) string {
	_ = os.Remove(path) // there may be none yet
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
