// Package textfile opens input as people save it, compressed or not and in any
// usual encoding, and gives every reader UTF-8 with line feeds.
package textfile

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/suggest"
)

// headSize is how much of a file is looked at to tell its format.
const headSize = 64 << 10

// ErrMissing is in the error for a file that does not exist.
var ErrMissing = errors.New("no such file")

// File is an open input. Reading it gives its text.
type File struct {
	*bufio.Reader
	// Name is what errors call the file.
	Name string

	raw     io.Reader
	hash    hash.Hash
	stored  counter
	closers []io.Closer
}

// Open opens path, or standard input for "-".
func Open(path string) (*File, error) {
	if path == "-" {
		return New("standard input", os.Stdin)
	}
	raw, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w%s: check the path", path, ErrMissing, neighbourHint(path))
	} else if err != nil {
		return nil, err
	}
	if info, err := raw.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is a folder: name a file in it", path), raw.Close())
	}
	f, err := New(path, raw)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	f.closers = append(f.closers, raw)
	return f, nil
}

func neighbourHint(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // without a folder there is no hint
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return suggest.Hint(filepath.Base(path), names)
}

// New reads from raw.
func New(name string, raw io.Reader) (*File, error) {
	f := &File{Name: name, hash: sha256.New()}
	f.raw = io.TeeReader(raw, io.MultiWriter(f.hash, &f.stored))
	plain, err := f.decompress(bufio.NewReaderSize(f.raw, headSize))
	if err == nil {
		plain, err = untar(plain)
	}
	if err == nil {
		f.Reader, err = decode(plain)
	}
	if err != nil {
		f.Close()
		return nil, f.Wrap(err)
	}
	return f, nil
}

// peek returns up to n bytes; a shorter file is no error.
func peek(r *bufio.Reader, n int) ([]byte, error) {
	head, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// Head returns the first whole lines of the unread text, without consuming them.
func (f *File) Head() ([]byte, error) {
	head, err := peek(f.Reader, headSize)
	if end := bytes.LastIndexByte(head, '\n'); len(head) == headSize && end >= 0 {
		head = head[:end+1]
	}
	return head, f.Wrap(err)
}

// SHA256 reads what is left and returns the hash of the file as stored.
func (f *File) SHA256() (string, error) {
	_, err := io.Copy(io.Discard, f.raw)
	return hex.EncodeToString(f.hash.Sum(nil)), f.Wrap(err)
}

// Close releases the file. Nothing was written, so there is no error to act on.
func (f *File) Close() {
	for _, c := range f.closers {
		_ = c.Close()
	}
}

// Wrap puts the file's name before err, if there is one.
func (f *File) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// Errorf returns an error at a line of the file.
func (f *File) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.Name, line, fmt.Errorf(format, args...))
}

// Quote quotes a value for an error, cutting one that would fill the screen.
func Quote(value string) string {
	const longest = 60
	if runes := []rune(value); len(runes) > longest {
		value = string(runes[:longest]) + "..."
	}
	return fmt.Sprintf("%q", value)
}
