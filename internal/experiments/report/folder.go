package report

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/version"
)

const (
	manifestFile = "manifest.json"
	indexFile    = "index.json"
	summaryFile  = "summary.json"
)

// stamp is how each kind of folder says what wrote it.
type stamp struct {
	FormatVersion int    `json:"format_version"`
	Program       string `json:"program"`
	Version       string `json:"version"`
	// Files holds the SHA-256 of each other file.
	Files map[string]string `json:"files"`
}

// readStamped reads a file that has a stamp into to, and returns the stamp and the file's text.
func readStamped(folder, name string, to any) (s stamp, text []byte, err error) {
	path := filepath.Join(folder, name)
	if text, err = os.ReadFile(path); err != nil {
		return s, nil, err
	} else if err := json.Unmarshal(text, &s); err != nil {
		return s, nil, damaged(path, err)
	} else if s.Program != version.Program || s.FormatVersion > version.Format {
		return s, nil, fmt.Errorf("%s was not written by this dryrack or an earlier one: upgrade, or make the results again", path)
	}
	return s, text, damaged(path, json.Unmarshal(text, to))
}

func readJSON(folder, name string, to any) error {
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	return damaged(filepath.Join(folder, name), err)
}

var errEmpty = errors.New("a part is missing")

func damaged(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be read (%w): make the results again", path, err)
}

func (s *stamp) has(name string) bool { return s.Files[name] != "" }

// check refuses files that have changed, since the pictures would then disagree with the figures.
func (s *stamp) check(folder string, names []string) error {
	for _, name := range names {
		if !s.has(name) || name != filepath.Base(name) {
			continue
		}
		path, hash := filepath.Join(folder, name), sha256.New()
		file, err := os.Open(path)
		if err == nil {
			_, err = io.Copy(hash, file)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return damaged(path, err)
		} else if hex.EncodeToString(hash.Sum(nil)) != s.Files[name] {
			return fmt.Errorf("%s has changed since dryrack wrote it: put the original back, or make the results again in another folder", path)
		}
	}
	return nil
}

// run is a run's folder.
type run struct {
	stamp
	folder   string
	manifest struct {
		Scenario scenario.Scenario `json:"scenario"`
		Inputs   []findings.Input  `json:"inputs"`
		Epoch    int64             `json:"epoch_unix_s"`
		Dated    bool              `json:"dated"`
		Notes    []string          `json:"notes"`
	}
	manifestText []byte
	summary      results.Summary
	clock        findings.Clock
	*schedule.Schedule
	// slowing is by job id, for a run with effects.
	slowing map[string][]schedule.Wait
}

func readRun(folder string) (r *run, err error) {
	r = &run{folder: folder}
	if r.stamp, r.manifestText, err = readStamped(folder, manifestFile, &r.manifest); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run's folder, as it has no %s: make one with dryrack run --out FOLDER", folder, manifestFile)
	} else if err != nil {
		return nil, err
	} else if !r.has(runfiles.Nodes) {
		return nil, fmt.Errorf("%s has no %s, as an earlier dryrack wrote it: run its %s again", folder, runfiles.Nodes, manifestFile)
	}
	if err := r.check(folder, slices.Sorted(maps.Keys(r.Files))); err != nil {
		return nil, err
	} else if err := readJSON(folder, summaryFile, &r.summary); err != nil {
		return nil, err
	}
	r.clock = findings.Clock{Dated: r.manifest.Dated, Epoch: r.manifest.Epoch, Zone: time.UTC}
	// The zone of the machine that ran it is not known, and a browser has no name for it.
	if zone, err := time.LoadLocation(r.manifest.Scenario.Timezone); err == nil && zone != time.Local {
		r.clock.Zone = zone
	}
	makespan := 0.0
	if r.summary.Makespan.Known() {
		makespan = float64(r.summary.Makespan)
	}
	r.Schedule, err = schedule.Load(folder, r.has, makespan)
	return r, err
}

// measured reports whether a job started, and is in the summary's waits: not of a warm-up, nor started before the run began.
func (r *run) measured(j *schedule.Job) bool {
	const rounding = 1e-3 // of From, which comes from the summary's twelve digits
	if r.manifest.Scenario.WarmUp != "" {
		return j.Started() && j.Submit >= r.From-rounding
	}
	return j.Start >= r.From-rounding
}
