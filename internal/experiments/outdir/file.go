package outdir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// WriteFile writes the file at path whole or not at all, compressed if its name
// ends in .gz or .zst. It replaces a file only if that is empty or ours says so.
func WriteFile(path string, ours func(path string) bool, write func(io.Writer) error) error {
	name := path
	if info, err := os.Stat(path); err == nil {
		switch {
		case info.IsDir():
			return fmt.Errorf("--out %s is a folder: name a file, such as %s", path, filepath.Join(path, "jobs.csv"))
		case !info.Mode().IsRegular(): // a pipe or a device must not be replaced
			to, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return errors.Join(write(to), to.Close())
		case info.Size() > 0 && !ours(path):
			return fmt.Errorf("--out %s exists and dryrack did not write it: move it away, or choose another name", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	f, err := Begin(filepath.Dir(path), nil, nil)
	if err != nil {
		return err
	}
	defer f.Discard()
	to, err := os.Create(filepath.Join(f.stage, "partial"))
	if err != nil {
		return err
	}
	if err := errors.Join(compressed(name, &file{path: name, to: to}, write), shown(name, to.Close())); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(to.Name(), info.Mode()) // a private file stays so, where the file system has modes
	}
	return os.Rename(to.Name(), path)
}

func compressed(name string, to io.Writer, write func(io.Writer) error) (err error) {
	var packed io.WriteCloser
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz":
		packed = gzip.NewWriter(to)
	case ".zst":
		if packed, err = zstd.NewWriter(to); err != nil {
			return err
		}
	default:
		return write(to)
	}
	return errors.Join(write(packed), packed.Close())
}
