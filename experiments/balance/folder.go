package balance

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/experiments/internal/outdir"
)

// indexFile marks a complete folder. By the hashes in it, a later run knows which files it may replace.
const indexFile = "index.json"

type index struct {
	FormatVersion int               `json:"format_version"`
	Program       string            `json:"program"`
	Version       string            `json:"version"`
	Files         map[string]string `json:"files"`
}

type files map[string]func(io.Writer) error

// Save writes summary.json, timeline.svg and trace.json to a folder.
func (r *Result) Save(folder string) error { return r.Timeline.files(r).save(folder) }

// Save writes summary.json, timeline.svg and trace.json to a folder.
func (r *StreamsResult) Save(folder string) error { return r.Timeline.files(r).save(folder) }

func (t *Timeline) files(summary any) files {
	return files{"summary.json": asJSON(summary), "timeline.svg": t.writeSVG, "trace.json": t.writeTrace}
}

func asJSON(value any) func(io.Writer) error {
	return func(to io.Writer) error { return experiments.WriteJSON(to, value) }
}

// save writes all the files or none, in place of those of an earlier run.
func (f files) save(path string) error {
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
	folder, err := outdir.Begin(path, names, ours)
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
			write = asJSON(index{1, "dryrack", experiments.Version(), hashes})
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
