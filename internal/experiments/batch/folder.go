package batch

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/version"
)

// Folder is where a comparison or a plan goes. A nil one keeps nothing.
type Folder struct {
	folder *outdir.Folder
	main   string
}

// BeginFolder prepares to write the file main, and perhaps others, whose hashes main then holds under "files".
func BeginFolder(path, main string, others ...string) (*Folder, error) {
	if path == "" {
		return nil, nil
	}
	var earlier struct {
		Program string            `json:"program"`
		Files   map[string]string `json:"files"`
	}
	ours := map[string]string{}
	if text, err := os.ReadFile(filepath.Join(path, main)); err == nil && json.Unmarshal(text, &earlier) == nil && earlier.Program == version.Program {
		for _, name := range others {
			if hash := earlier.Files[name]; hash != "" {
				ours[name] = hash
			}
		}
		ours[main] = ""
	}
	folder, err := outdir.Begin(path, append(others, main), ours)
	return &Folder{folder, main}, err
}

// Add copies in one of the other files.
func (f *Folder) Add(name string, from io.Reader) error {
	to, err := f.folder.Create(name)
	if err == nil {
		_, err = io.Copy(to, from)
	}
	return err
}

// Commit writes result as the main file, and puts all in place.
func (f *Folder) Commit(result any) error {
	if f == nil {
		return nil
	}
	if err := f.folder.CreateJSON(f.main, result); err != nil {
		return err
	}
	return f.folder.Commit()
}

// Discard removes what was not committed.
func (f *Folder) Discard() {
	if f != nil {
		f.folder.Discard()
	}
}

// Hashes returns the SHA-256 of each file so far.
func (f *Folder) Hashes() map[string]string { return f.folder.Hashes() }
