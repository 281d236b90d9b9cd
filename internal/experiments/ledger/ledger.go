// Package ledger keeps a sweep's folder. Each cell has a file of its own, which appears whole or not at all,
// so any number of processes on any machines can share the folder without a lock, and any of them may be killed.
package ledger

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
)

const (
	sweepFile   = "sweep.json"
	resultsFile = "results.csv"
	cellsFolder = "cells"
)

// Cell is what one run gave: a summary, or an error.
type Cell struct {
	FormatVersion int              `json:"format_version"`
	Fingerprint   string           `json:"fingerprint"`
	Cell          int              `json:"cell"`
	Summary       *results.Summary `json:"summary,omitempty"`
	Error         string           `json:"error,omitempty"`
}

// Ledger is the folder of one sweep.
type Ledger struct {
	path  string
	sweep *findings.Sweep
}

// Open returns the folder at path, unless that holds something other than this sweep. It writes nothing.
func Open(path string, sweep *findings.Sweep) (*Ledger, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("--out %s is a file: name a folder", path)
	}
	l := &Ledger{path, sweep}
	_, err := l.stored()
	return l, err
}

// stored returns what sweep.json says, or nil if there is none yet.
func (l *Ledger) stored() (*findings.Sweep, error) {
	foreign := func(name string) error {
		return fmt.Errorf("--out %s holds a %s that dryrack did not write: move it away, or choose another folder", l.path, name)
	}
	_, noResults := os.Lstat(filepath.Join(l.path, resultsFile)) // first, since another shard may be writing both
	text, err := os.ReadFile(filepath.Join(l.path, sweepFile))
	var old findings.Sweep
	switch {
	case errors.Is(err, fs.ErrNotExist) && noResults == nil:
		return nil, foreign(resultsFile)
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("--out: %w", err)
	case json.Unmarshal(text, &old) != nil || old.Program != l.sweep.Program:
		return nil, foreign(sweepFile)
	case old.Fingerprint != l.sweep.Fingerprint:
		return nil, fmt.Errorf("--out %s holds a different sweep (%s), and their cells must not be mixed: choose another folder, or remove that one", l.path, l.difference(&old))
	}
	return &old, nil
}

func (l *Ledger) difference(old *findings.Sweep) string {
	if old.Version != l.sweep.Version {
		return "it was run by dryrack " + old.Version
	}
	for _, in := range l.sweep.Inputs {
		for _, was := range old.Inputs {
			if in.Path == was.Path && in.SHA256 != was.SHA256 && in.Role != "sweep" {
				return in.Path + " has changed"
			}
		}
	}
	if old.Definition == l.sweep.Definition {
		return "its input files are others"
	}
	return "its definition, which sweep.json keeps, is another"
}

// Begin makes the folder, and marks it as this sweep's.
func (l *Ledger) Begin() error {
	old, err := l.stored()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(l.path, cellsFolder), 0o777); err != nil {
		return fmt.Errorf("--out %s cannot be written: %w", l.path, err)
	}
	if old != nil {
		return nil
	}
	return l.Note(l.sweep)
}

// Note writes sweep.json.
func (l *Ledger) Note(sweep *findings.Sweep) error {
	text, err := json.MarshalIndent(sweep, "", "  ")
	if err != nil {
		return err
	}
	return Put(filepath.Join(l.path, sweepFile), append(text, '\n'))
}

func (l *Ledger) pathOf(cell int) string {
	return filepath.Join(l.path, cellsFolder, fmt.Sprintf("%06d.json", cell))
}

// Read returns a cell, or nil if it has yet to run. One that a crash of the machine cut short has.
func (l *Ledger) Read(cell int) (*Cell, error) {
	text, err := os.ReadFile(l.pathOf(cell))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var c Cell
	if whole := json.Unmarshal(text, &c) == nil; !whole {
		return nil, nil
	}
	if c.Fingerprint != l.sweep.Fingerprint || c.Cell != cell {
		return nil, fmt.Errorf("%s is not of this sweep: move it away, or choose another folder", l.pathOf(cell))
	}
	return &c, nil
}

// Write stores a cell.
func (l *Ledger) Write(c Cell) error {
	c.FormatVersion, c.Fingerprint = l.sweep.FormatVersion, l.sweep.Fingerprint
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return Put(l.pathOf(c.Cell), append(text, '\n'))
}

// Finish writes results.csv, and then the sweep.json that says so.
func (l *Ledger) Finish(sweep *findings.Sweep, table []byte) error {
	old, err := l.stored()
	if err != nil {
		return err
	}
	path, hash := filepath.Join(l.path, resultsFile), func(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }
	if there, err := os.ReadFile(path); err == nil && old != nil && old.Complete && hash(there) != old.ResultsSHA256 && !bytes.Equal(there, table) {
		return fmt.Errorf("%s was changed since dryrack wrote it: move it away, and run the sweep again, which keeps its cells", path)
	}
	if err := Put(path, table); err != nil {
		return err
	}
	sweep.Complete, sweep.ResultsSHA256 = true, hash(table)
	return l.Note(sweep)
}

// Put writes a file whole or not at all.
func Put(path string, text []byte) error {
	partial := filepath.Join(filepath.Dir(path), ".dryrack-"+rand.Text()+".partial")
	err := os.WriteFile(partial, text, 0o666)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // the first error is the one to report
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
