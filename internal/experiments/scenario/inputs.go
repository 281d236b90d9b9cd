package scenario

import (
	"errors"
	"fmt"
	"path/filepath"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/yamlfile"
)

// origin is what a scenario knows of the files that it came from.
type origin struct {
	// file holds the scenario's own, if it had one.
	file []findings.Input
	// hashes are what a manifest says that the inputs' must be, by path.
	hashes map[string]written
	// clusterFile holds the file from which an earlier run took clusterYAML, if it did.
	clusterFile []findings.Input
	clusterYAML string
}

// NewInput records a file that was read.
func NewInput(role, path, sum string) findings.Input {
	return findings.Input{Role: role, Path: Absolute(path), SHA256: sum}
}

// Absolute returns a path that holds in any working folder. Standard input and the empty path stay as they are.
func Absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "-" && path != "" {
		return whole
	}
	return path
}

// readManifest takes the scenario from a manifest, which is YAML too. The files that the manifest
// stands in for are not read again, and stay among the inputs with the hashes that they had.
func (s *Scenario) readManifest(root yamlfile.Value, folder string) {
	f := root.Fields("format_version", "program", "version", "scenario", "seed", "inputs", "epoch_unix_s", "dated", "notes", "files")
	f["format_version"].CheckVersion()
	s.read(f["scenario"], folder)
	s.from = origin{hashes: map[string]written{}, clusterYAML: s.ClusterYAML}
	for _, item := range f["inputs"].List() {
		keys := item.Fields("role", "path", "sha256")
		in := NewInput(keys["role"].Text(), beside(folder, keys["path"].Text()), keys["sha256"].Text())
		switch {
		case in.Role == "scenario":
			s.from.file = append(s.from.file, in)
		case in.Role == "cluster" && s.ClusterYAML != "":
			s.from.clusterFile = append(s.from.clusterFile, in)
			fallthrough
		default:
			s.from.hashes[in.Path] = written{in.SHA256, keys["sha256"].Where()}
		}
	}
}

// Files returns the scenario's own file, if it had one.
func (s *Scenario) Files() []findings.Input { return append([]findings.Input{}, s.from.file...) }

// CheckUnchanged compares inputs with those of the manifest that the scenario came from.
func (s *Scenario) CheckUnchanged(inputs []findings.Input) error {
	var errs []error
	for _, in := range inputs {
		if want, ok := s.from.hashes[in.Path]; ok && want.value != in.SHA256 {
			errs = append(errs, fmt.Errorf("%s: %s has changed since that run: restore it, or name another with --%s", want.where, in.Path, in.Role))
		}
	}
	return errors.Join(errs...)
}

// WithAbsolutePaths returns s as it is stored, but for the path of a Slurm site.
func (s Scenario) WithAbsolutePaths() Scenario {
	for _, path := range []*string{&s.Trace, &s.Shares, &s.Events, &s.Reservations} {
		*path = Absolute(*path)
	}
	for _, field := range s.textFields() {
		if field.holdsPath() {
			*field.to = Absolute(*field.to)
		}
	}
	return s
}

// Calendar returns the YAML of the outages and reservations. That is the scenario's own file where it can be, whose lines make better errors.
func (s *Scenario) Calendar() yamlfile.Source {
	if s.calendar.text == s.CalendarYAML {
		return s.calendar.source
	}
	return yamlfile.Source{Name: "calendar_yaml", Text: s.CalendarYAML}
}
