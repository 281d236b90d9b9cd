// Package batch holds what the many runs of a comparison, a sweep or a plan have in common: cores, traces, temporary files and remarks.
package batch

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

	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// Batch prepares and runs scenarios. Close it after use.
type Batch struct {
	// Table has the policies.
	Table []policies.Entry
	shelf experiment.Shelf
	// Workers is how many runs go side by side, or 0 for as many as there are cores.
	Workers int
	// Scratch is a temporary folder, once one has been needed.
	Scratch string
	mutex   sync.Mutex
	// copies gives the copy of each input that can be read only once.
	copies map[string]string
}

// Close removes its temporary files, and releases its traces.
func (b *Batch) Close() {
	if b.shelf.Close(); b.Scratch != "" {
		_ = os.RemoveAll(b.Scratch) // nothing in it is wanted
	}
}

// Prepare reads and checks s, and reads no trace twice.
func (b *Batch) Prepare(s scenario.Scenario) (*experiment.Experiment, error) {
	return b.shelf.Prepare(s, b.Table)
}

// Each calls do for 0 to n-1, side by side, until one fails. The error is that of the lowest number, on any number of cores.
func (b *Batch) Each(ctx context.Context, n int, do func(i int) error) error {
	workers := b.Workers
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

// Temporary returns a path that is removed with the batch.
func (b *Batch) Temporary(name string) (path string, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.Scratch == "" {
		b.Scratch, err = os.MkdirTemp("", "dryrack-")
	}
	return filepath.Join(b.Scratch, name), err
}

func (b *Batch) save(name string, write func(io.Writer) error) (string, error) {
	path, err := b.Temporary(name)
	if err != nil {
		return "", err
	}
	to, err := os.Create(path)
	if err != nil {
		return "", err
	}
	return path, errors.Join(write(to), to.Close())
}

// ReadOnce reports whether path is standard input or a pipe.
func ReadOnce(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeCharDevice) != 0
}

// KeepTrace copies a trace that could be read only once.
func (b *Batch) KeepTrace(s *scenario.Scenario) error {
	if b.copies[s.Trace] == "" && ReadOnce(s.Trace) {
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

// Pin returns s with the jobs that it would generate on first's cluster, as a trace. Generated jobs are
// sized for their cluster, so only that keeps them the same on another.
func (b *Batch) Pin(ctx context.Context, s, first scenario.Scenario, name string) (scenario.Scenario, error) {
	sized := s
	sized.Cluster, sized.ClusterYAML, sized.Set, sized.Policy, sized.AllowExec = first.Cluster, first.ClusterYAML, first.Set, first.Policy, first.AllowExec
	e, err := b.Prepare(sized)
	if err != nil {
		return s, err
	}
	defer e.Close()
	s.Generate, s.Options = synth.Options{}, traces.Options{}
	s.Trace, err = b.save(name, func(to io.Writer) error { return e.WriteDrawn(ctx, to) })
	return s, err
}

// Forget removes a temporary trace that is no longer needed.
func (b *Batch) Forget(path string) { _ = os.Remove(path) } // close removes it otherwise

// RecordedOnFile names the copy of the cluster on which jobs take their recorded times.
const RecordedOnFile = "recorded-on.yaml"

// RecordedOn returns the value of that key for e's cluster.
func (b *Batch) RecordedOn(e *experiment.Experiment) (string, error) {
	if s := e.Stored(); s.ClusterYAML == "" {
		return s.Cluster, nil
	}
	return b.save(RecordedOnFile, func(to io.Writer) error { _, err := io.WriteString(to, e.Scenario.ClusterYAML); return err })
}
