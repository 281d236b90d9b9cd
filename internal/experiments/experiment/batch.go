package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// batch is what the many runs of a comparison, a sweep or a plan have in common. Close it after use.
type batch struct {
	table []policies.Entry
	shelf shelf
	// workers is how many runs go side by side, or 0 for as many as there are cores.
	workers int
	// scratch is a temporary folder, once one has been needed.
	scratch string
	mutex   sync.Mutex
	// copies gives the copy of each input that can be read only once.
	copies map[string]string
}

func (b *batch) close() {
	if b.shelf.close(); b.scratch != "" {
		_ = os.RemoveAll(b.scratch) // nothing in it is wanted
	}
}

func (b *batch) prepare(s Scenario) (*Experiment, error) {
	s.shelf = &b.shelf
	return Prepare(s, b.table)
}

// each calls do for 0 to n-1, side by side, until one fails. The error is that of the lowest number, on any number of cores.
func (b *batch) each(ctx context.Context, n int, do func(i int) error) error {
	workers := b.workers
	if workers == 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	var all sync.WaitGroup
	var next atomic.Int64
	var failed atomic.Bool
	errs := make([]error, n)
	for range min(workers, n) {
		all.Go(func() {
			for !failed.Load() && ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				if errs[i] = do(i); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	all.Wait()
	if first := slices.IndexFunc(errs, func(err error) bool { return err != nil }); first >= 0 && ctx.Err() == nil {
		return errs[first]
	}
	return ctx.Err()
}

// temporary returns a path that is removed with the batch.
func (b *batch) temporary(name string) (path string, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.scratch == "" {
		b.scratch, err = os.MkdirTemp("", "dryrack-")
	}
	return filepath.Join(b.scratch, name), err
}

func (b *batch) save(name string, write func(io.Writer) error) (string, error) {
	path, err := b.temporary(name)
	if err != nil {
		return "", err
	}
	to, err := os.Create(path)
	if err != nil {
		return "", err
	}
	return path, errors.Join(write(to), to.Close())
}

// readOnce reports whether path is standard input or a pipe.
func readOnce(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeCharDevice) != 0
}

// keepTrace copies a trace that could be read only once.
func (b *batch) keepTrace(s *Scenario) error {
	if b.copies[s.Trace] == "" && readOnce(s.Trace) {
		from := os.Stdin
		if s.Trace != "-" {
			var err error
			if from, err = os.Open(s.Trace); err != nil {
				return err
			}
			defer func() { _ = from.Close() }() // it was only read
		}
		path, err := b.save(fmt.Sprint("pipe-", len(b.copies)+1), func(to io.Writer) error { _, err := io.Copy(to, from); return err })
		if err != nil {
			return err
		}
		if b.copies == nil {
			b.copies = map[string]string{}
		}
		b.copies[s.Trace] = path
	}
	if path := b.copies[s.Trace]; path != "" {
		s.Trace = path
	}
	return nil
}

// pin returns s with the jobs that it would generate on first's cluster, as a trace. Generated jobs are
// sized for their cluster, so only that keeps them the same on another.
func (b *batch) pin(ctx context.Context, s, first Scenario, name string) (Scenario, error) {
	sized := s
	sized.Cluster, sized.ClusterYAML, sized.Set, sized.Policy, sized.AllowExec = first.Cluster, first.ClusterYAML, first.Set, first.Policy, first.AllowExec
	e, err := b.prepare(sized)
	if err != nil {
		return s, err
	}
	defer e.Close()
	s.Generate, s.Options = synth.Options{}, traces.Options{}
	s.Trace, err = b.save(name, func(to io.Writer) error {
		return traces.WriteGenerated(to, func() sim.Source { return &interruptible{ctx, e.source()} })
	})
	return s, err
}

// addOnce appends the items that list lacks.
func addOnce[T comparable](list *[]T, items ...T) {
	for _, item := range items {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

func newProvenance(command string) results.Provenance {
	return results.Provenance{FormatVersion: formatVersion, Program: programName, Version: version.String(), Command: command, Inputs: []results.Input{}}
}

func newCaveats() results.Caveats {
	return results.Caveats{Warnings: []string{}, Notes: []string{}, Assumptions: []string{}}
}

// reading is what was read for an experiment.
type reading struct {
	inputs []results.Input
	notes  []string
}

func (e *Experiment) reading() reading {
	r := reading{notes: slices.Clone(e.Notes)}
	for _, in := range e.inputs {
		r.inputs = append(r.inputs, results.Input{Role: in.Role, Path: in.Path, SHA256: in.SHA256})
	}
	for i := 0; e.Site != nil && i < len(e.Site.NotModelled); i++ {
		r.notes = append(r.notes, "Not modelled: "+e.Site.NotModelled[i].String())
	}
	return r
}

// mostRemarks bounds the notes and the assumptions of many runs, which may differ only in their counts.
const mostRemarks = 40

func (r reading) addTo(p *results.Provenance, c *results.Caveats) {
	if addOnce(&p.Inputs, r.inputs...); len(c.Notes) < mostRemarks {
		addOnce(&c.Notes, r.notes...)
	}
}

// forget removes a temporary trace that is no longer needed.
func (b *batch) forget(path string) { _ = os.Remove(path) } // close removes it otherwise

// speedsFollowCluster reports whether jobs with a model would take their recorded times on whatever cluster they are given.
// Faster hardware would then shorten none of them, and a few fast nodes would make all the others look slow.
func (e *Experiment) speedsFollowCluster() bool {
	return e.effects != nil && len(e.work.models) > 0 && e.effects.Modelled.Has(effects.Network|effects.Storage) && e.Scenario.RecordedOn == ""
}

const recordedOnFile = "recorded-on.yaml"

// recordedOn returns the value of that key for e's cluster.
func (b *batch) recordedOn(e *Experiment) (string, error) {
	if s := e.manifest(nil).Scenario; s.ClusterYAML == "" {
		return s.Cluster, nil
	}
	return b.save(recordedOnFile, func(to io.Writer) error { _, err := io.WriteString(to, e.Scenario.ClusterYAML); return err })
}
