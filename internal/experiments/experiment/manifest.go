package experiment

import (
	"encoding/json"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/version"
)

const (
	manifestFile = "manifest.json"
	summaryFile  = "summary.json"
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
	FormatVersion int               `json:"format_version"`
	Program       string            `json:"program"`
	Version       string            `json:"version"`
	Scenario      scenario.Scenario `json:"scenario"`
	Seed          uint64            `json:"seed"`
	Inputs        []findings.Input  `json:"inputs"`
	// Epoch is the Unix time of the zero of the files' clock.
	Epoch int64 `json:"epoch_unix_s"`
	// Dated says that the clock is tied to dates at all.
	Dated bool     `json:"dated"`
	Notes []string `json:"notes"`
	// Files holds the SHA-256 of each other file, by which a later run knows that it may replace it.
	Files map[string]string `json:"files"`
}

// earlierRun returns the hashes of the files that an earlier run left in folder.
func earlierRun(folder string) map[string]string {
	var m struct {
		Program string            `json:"program"`
		Files   map[string]string `json:"files"`
	}
	text, err := os.ReadFile(filepath.Join(folder, manifestFile))
	if err != nil || json.Unmarshal(text, &m) != nil || m.Program != version.Program || m.Files == nil {
		return nil
	}
	m.Files[manifestFile] = ""
	return m.Files
}

// Stored returns the scenario as a manifest has it: with its defaults filled in, and its paths absolute.
func (e *Experiment) Stored() scenario.Scenario {
	s := e.Scenario.WithAbsolutePaths()
	if e.Site != nil {
		s.Cluster = scenario.Absolute(s.Cluster)
	}
	return s
}

func (e *Experiment) manifest(files map[string]string) manifest {
	return manifest{version.Format, version.Program, version.String(), e.Stored(), e.Scenario.Seed, e.inputs, e.epoch, e.Clock().Dated, e.Notes, files}
}

// Inputs returns the files that were read.
func (e *Experiment) Inputs() []findings.Input { return e.inputs }
