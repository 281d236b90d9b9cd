package experiment

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/experiments/outdir"
)

// decisionFolder is where a comparison or a plan goes. A nil one keeps nothing.
type decisionFolder struct {
	*outdir.Folder
	main string
}

// beginDecision prepares to write the file main, and perhaps others, whose hashes main then holds under "files".
func beginDecision(path, main string, others ...string) (*decisionFolder, error) {
	if path == "" {
		return nil, nil
	}
	var earlier struct {
		Program string            `json:"program"`
		Files   map[string]string `json:"files"`
	}
	ours := map[string]string{}
	if text, err := os.ReadFile(filepath.Join(path, main)); err == nil && json.Unmarshal(text, &earlier) == nil && earlier.Program == programName {
		for _, name := range others {
			if hash := earlier.Files[name]; hash != "" {
				ours[name] = hash
			}
		}
		ours[main] = ""
	}
	folder, err := outdir.Begin(path, append(others, main), ours)
	return &decisionFolder{folder, main}, err
}

func (f *decisionFolder) add(name string, from io.Reader) error {
	to, err := f.Create(name)
	if err == nil {
		_, err = io.Copy(to, from)
	}
	return err
}

func (f *decisionFolder) commit(result any) error {
	if f == nil {
		return nil
	}
	if err := createJSON(f.Folder, f.main, result); err != nil {
		return err
	}
	return f.Commit()
}

func (f *decisionFolder) discard() {
	if f != nil {
		f.Discard()
	}
}
