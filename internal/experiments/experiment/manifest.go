package experiment

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/yamlfile"
)

const (
	formatVersion = 1
	programName   = "dryrack"
	manifestFile  = "manifest.json"
	summaryFile   = "summary.json"
	// These two are written by validate alone.
	comparisonFile = "validation.csv"
	validationFile = "validation.json"
)

// runFiles lists all that a run's folder can hold, in the order in which they are put in place.
func runFiles() []string {
	return []string{
		runfiles.Jobs, runfiles.Waits, runfiles.Periods, runfiles.Events, runfiles.Nodes, runfiles.Outages, effects.JobsFile, effects.LoadsFile,
		comparisonFile, validationFile, summaryFile, manifestFile,
	}
}

type manifest struct {
	FormatVersion int      `json:"format_version"`
	Program       string   `json:"program"`
	Version       string   `json:"version"`
	Scenario      Scenario `json:"scenario"`
	Seed          uint64   `json:"seed"`
	Inputs        []*input `json:"inputs"`
	// Epoch is the Unix time of the zero of the files' clock.
	Epoch int64 `json:"epoch_unix_s"`
	// Dated says that the clock is tied to dates at all.
	Dated bool     `json:"dated"`
	Notes []string `json:"notes"`
	// Files holds the SHA-256 of each other file, by which a later run knows that it may replace it.
	Files map[string]string `json:"files"`
}

type input struct {
	Role   string `json:"role"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func newInput(role, path, sum string) *input { return &input{role, absolute(path), sum} }

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "-" && path != "" {
		return whole
	}
	return path
}

// earlierRun returns the hashes of the files that an earlier run left in folder.
func earlierRun(folder string) map[string]string {
	var m struct {
		Program string            `json:"program"`
		Files   map[string]string `json:"files"`
	}
	text, err := os.ReadFile(filepath.Join(folder, manifestFile))
	if err != nil || json.Unmarshal(text, &m) != nil || m.Program != programName || m.Files == nil {
		return nil
	}
	m.Files[manifestFile] = ""
	return m.Files
}

// readManifest takes the scenario from a manifest, which is YAML too.
func (s *Scenario) readManifest(root yamlfile.Value, folder string) {
	f := root.Fields("format_version", "program", "version", "scenario", "seed", "inputs", "epoch_unix_s", "dated", "notes", "files")
	f["format_version"].CheckVersion()
	s.read(f["scenario"], folder)
	s.hashes = map[string]written{}
	for _, item := range f["inputs"].List() {
		in := item.Fields("role", "path", "sha256")
		s.hashes[absolute(beside(folder, in["path"].Text()))] = written{in["sha256"].Text(), in["sha256"].Where()}
	}
}

// WriteJSON writes value as the files of a run's folder are written.
func WriteJSON(to io.Writer, value any) error {
	return outdir.JSON(value)(to)
}
