// Package outdir writes results so that nothing half-written looks complete,
// earlier results stay whole until new ones are, and nobody else's file is lost.
package outdir

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stagePrefix begins the name of the hidden folder in which files grow.
const stagePrefix = ".dryrack-partial-"

// Folder is a folder of results being written.
type Folder struct {
	path, stage string
	// made are the folders that were made for it, innermost first.
	made    []string
	earlier []string
	files   []*file

	earlierHashes map[string]string
	rename        func(from, to string) error
}

// file is one that grows in a stage, and will be at path.
type file struct {
	name, path string
	to         *os.File
	hash       hash.Hash
}

func (f *file) Write(p []byte) (int, error) {
	if f.hash != nil {
		f.hash.Write(p)
	}
	n, err := f.to.Write(p)
	return n, shown(f.path, err)
}

// shown names the path that the user knows in place of the hidden one.
func shown(path string, err error) error {
	if hidden, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("writing %s: %w", path, hidden.Err)
	}
	return err
}

// Begin prepares to write files with some of the given names into path, the one that
// marks it complete last. ours holds the SHA-256 of each file of an earlier run there,
// or "" where its presence is proof enough. Any other file of such a name is not ours to replace.
func Begin(path string, names []string, ours map[string]string) (*Folder, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("--out %s is a file: name a folder", path)
	}
	f := &Folder{path: path, earlierHashes: map[string]string{}, rename: os.Rename}
	for _, name := range names {
		want, listed := ours[name]
		have, err := hashOf(filepath.Join(path, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && (listed && (want == "" || want == have) || wasMoving(path, name, have)):
			f.earlier, f.earlierHashes[name] = append(f.earlier, name), have
		case err == nil || errors.Is(err, errNotPlain):
			return nil, fmt.Errorf("--out %s holds a %s that dryrack did not write, or that was changed since: move it away, or choose another folder", path, name)
		default:
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	var err error
	if f.made, err = makeFolders(path); err == nil {
		removeLeftovers(path)
		f.stage, err = os.MkdirTemp(path, stagePrefix)
	}
	if err != nil {
		f.Discard()
		return nil, fmt.Errorf("--out %s cannot be written: %w", path, err)
	}
	return f, nil
}

var errNotPlain = errors.New("not a plain file")

func hashOf(path string) (string, error) {
	if info, err := os.Lstat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errNotPlain
	}
	r, err := os.Open(path)
	if err != nil {
		return "", err
	}
	h := sha256.New()
	_, err = io.Copy(h, r)
	return hex.EncodeToString(h.Sum(nil)), errors.Join(err, r.Close())
}

func makeFolders(path string) (made []string, err error) {
	for p := filepath.Clean(path); p != filepath.Dir(p); p = filepath.Dir(p) {
		if _, err := os.Lstat(p); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, p)
	}
	return made, os.MkdirAll(path, 0o777)
}

// removeLeftovers removes what killed runs left. A stage written to in the last day may belong to a live run.
func removeLeftovers(path string) {
	entries, _ := os.ReadDir(path) // tidying is best effort
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), stagePrefix) {
			continue
		}
		stage, live := filepath.Join(path, e.Name()), false
		files, _ := os.ReadDir(stage)
		for _, inner := range append(files, e) {
			info, err := inner.Info()
			live = live || err != nil || time.Since(info.ModTime()) < 24*time.Hour
		}
		if !live {
			_ = os.RemoveAll(stage)
		}
	}
}

// Create begins a file. It appears in the folder on Commit.
func (f *Folder) Create(name string) (io.Writer, error) {
	to, err := os.Create(filepath.Join(f.stage, name+".partial"))
	if err != nil {
		return nil, err
	}
	created := &file{name, filepath.Join(f.path, name), to, sha256.New()}
	f.files = append(f.files, created)
	return created, nil
}

// Hashes returns the SHA-256 of each file so far.
func (f *Folder) Hashes() map[string]string {
	hashes := map[string]string{}
	for _, created := range f.files {
		hashes[created.name] = hex.EncodeToString(created.hash.Sum(nil))
	}
	return hashes
}

// Discard removes what was not committed. It is safe after Commit.
func (f *Folder) Discard() {
	for _, created := range f.files {
		_ = created.to.Close() // about to be removed, or closed already
	}
	if f.stage != "" {
		_ = os.RemoveAll(f.stage)
	}
	for _, made := range f.made {
		_ = os.Remove(made) // fails, rightly, if someone put something there
	}
}
