package outdir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var names = []string{"jobs", "summary", "mark"}

// begin writes text to each file, over any that a mark vouches for.
func begin(t *testing.T, path, text string) *Folder {
	var ours map[string]string
	if _, err := os.Stat(filepath.Join(path, "mark")); err == nil {
		ours = map[string]string{"jobs": "", "summary": "", "mark": ""}
	}
	f, err := Begin(path, names, ours)
	require.NoError(t, err)
	for _, name := range names {
		to, err := f.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(to, text)
		require.NoError(t, err)
	}
	return f
}

func texts(path string) (all []string) {
	for _, name := range append(names, "notes") {
		text, _ := os.ReadFile(filepath.Join(path, name))
		all = append(all, string(text))
	}
	return all
}

func save(t *testing.T, path, text string) {
	f := begin(t, path, text)
	require.NoError(t, f.Commit())
	f.Discard()
	require.Equal(t, []string{text, text, text}, texts(path)[:3])
}

func TestAKillOrAFailureAtEachMove(t *testing.T) {
	canSwap := swap(t.TempDir(), t.TempDir()) == nil
	for step := range 2 * len(names) {
		for _, how := range []string{"fails", "is killed", "is killed beside a folder"} {
			path := filepath.Join(t.TempDir(), "out")
			save(t, path, "old")
			require.NoError(t, os.WriteFile(filepath.Join(path, "notes"), []byte("mine"), 0o600))
			if how == "is killed beside a folder" {
				require.NoError(t, os.Mkdir(filepath.Join(path, "more"), 0o700))
			}
			f, moves, ended := begin(t, path, "new"), 0, make(chan bool)
			f.rename = func(from, to string) error {
				if moves++; moves-1 != step {
					return os.Rename(from, to)
				} else if how != "fails" {
					runtime.Goexit()
				}
				return errors.New("no room")
			}
			go func() {
				defer close(ended)
				assert.Error(t, f.Commit())
				f.Discard()
			}()
			<-ended
			if how == "fails" || how == "is killed" && canSwap || step == 0 {
				assert.Equal(t, []string{"old", "old", "old", "mine"}, texts(path), "move %d %s", step, how)
			} else {
				assert.NoFileExists(t, filepath.Join(path, "mark"))
			}
			save(t, path, "next")
			assert.Equal(t, "mine", texts(path)[3])
		}
	}
}

func TestTheFolderItselfStays(t *testing.T) {
	parent := t.TempDir()
	path := filepath.Join(parent, "out")
	save(t, path, "old")
	before, err := os.Stat(path)
	require.NoError(t, err)
	save(t, path, "new")
	after, err := os.Stat(path)
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after))
	for folder, want := range map[string]int{parent: 1, path: len(names)} {
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Len(t, entries, want)
	}
}
