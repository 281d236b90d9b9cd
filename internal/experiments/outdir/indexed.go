package outdir

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// indexFile marks a complete folder. By the hashes in it, a later run knows which files it may replace.
const indexFile = "index.json"

type index struct {
	FormatVersion int               `json:"format_version"`
	Program       string            `json:"program"`
	Version       string            `json:"version"`
	Files         map[string]string `json:"files"`
}

// Files holds what writes each file of a folder, by name.
type Files map[string]func(io.Writer) error

// JSON returns what writes value, indented.
func JSON(value any) func(io.Writer) error {
	return func(to io.Writer) error {
		encoder := json.NewEncoder(to)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

// Text returns what writes text.
func Text(text string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}
}

// Save writes all the files or none, in place of those of an earlier run, with an index that names the program's version.
func (f Files) Save(path, version string) error {
	var earlier index
	ours := map[string]string{}
	if text, err := os.ReadFile(filepath.Join(path, indexFile)); err == nil && json.Unmarshal(text, &earlier) == nil && earlier.Program == "dryrack" {
		for name, hash := range earlier.Files {
			if f[name] != nil && hash != "" {
				ours[name] = hash
			}
		}
		ours[indexFile] = ""
	}
	names := append(slices.Sorted(maps.Keys(f)), indexFile)
	folder, err := Begin(path, names, ours)
	if err != nil {
		return err
	}
	defer folder.Discard()
	for _, name := range names {
		write := f[name]
		if name == indexFile { // another experiment's files stay listed, so that it can still replace them
			hashes := map[string]string{}
			maps.Copy(hashes, earlier.Files)
			maps.Copy(hashes, folder.Hashes())
			write = JSON(index{1, "dryrack", version, hashes})
		}
		to, err := folder.Create(name)
		if err == nil {
			err = write(to)
		}
		if err != nil {
			return err
		}
	}
	return folder.Commit()
}

// CreateJSON writes value as one of the folder's files.
func (f *Folder) CreateJSON(name string, value any) error {
	to, err := f.Create(name)
	if err != nil {
		return err
	}
	return JSON(value)(to)
}
