// Package sweep runs a grid of scenarios, in cells that can be resumed and shared out.
package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/ledger"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/policies"
)

// Options say where and how a sweep runs. None changes its results.
type Options struct {
	// Folder keeps the cells and the results. Without one, nothing is kept.
	Folder string
	// Workers is how many cells run side by side, or 0 for as many as there are cores.
	Workers int
	// AllowExec lets a policy be a command.
	AllowExec bool
	// Balancers is as in Effects.
	Balancers []policies.BalancerEntry
}

// Sweep is a grid of scenarios, all of which have been checked. Close it after use.
type Sweep struct {
	batch.Batch
	path    string
	options Options
	points  []point
	about   findings.Sweep
	ledger  *ledger.Ledger
}

// point is one value of each axis. Cell n, from 1, is of point (n-1)/seeds.
type point struct {
	labels   []string
	scenario scenario.Scenario
	jobs     int
	reading  batch.Reading
}

// Open reads the sweep at path, and checks each of its scenarios and the folder. It writes nothing there.
func Open(ctx context.Context, path string, table []policies.Entry, o Options) (*Sweep, error) {
	w := &Sweep{Batch: batch.Batch{Table: table, Workers: o.Workers}, path: path, options: o}
	if err := w.open(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Sweep) command(program, path, folder string) []string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	words := []string{program, "sweep", path}
	if folder != "" {
		words = append(words, "--out", folder)
	}
	if w.options.AllowExec {
		words = append(words, "--allow-exec")
	}
	return words
}

func (w *Sweep) open(ctx context.Context) error {
	source, err := yamlfile.Read(w.path)
	if err != nil {
		return err
	}
	g, err := grid.Read(source)
	if err != nil {
		return err
	}
	w.about = findings.Sweep{
		Provenance: findings.NewProvenance(shellword.Join(w.command(version.Program, w.path, w.options.Folder)...)), Caveats: batch.NewCaveats(),
		Definition: source.Text, Axes: []findings.Axis{}, Seeds: g.Seeds, Cells: g.Points() * g.SeedCount, Points: []findings.SweepPoint{},
	}
	w.about.Inputs = append(w.about.Inputs, findings.Input{Role: "sweep", Path: scenario.Absolute(w.path), SHA256: source.SHA256})
	for _, axis := range g.Axes {
		a := findings.Axis{Key: axis.Key}
		for _, level := range axis.Levels {
			a.Values = append(a.Values, level.Label)
		}
		w.about.Axes = append(w.about.Axes, a)
	}
	if err := w.check(ctx, g); err != nil {
		return err
	}
	// The fingerprint has no path in it, so shards may run in copies of the folder.
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, version.String(), g.Meaning) // a hash takes all that it is given
	for _, p := range w.points {
		p.reading.AddTo(&w.about.Provenance, &w.about.Caveats)
		for _, in := range p.reading.Inputs {
			_, _ = fmt.Fprintln(digest, in.SHA256)
		}
		_, _ = fmt.Fprintln(digest, p.scenario.ClusterYAML)
	}
	w.about.Fingerprint = fmt.Sprintf("%x", digest.Sum(nil))
	folder := w.options.Folder
	if folder == "" {
		if folder, err = w.Temporary("sweep"); err != nil {
			return err
		}
	}
	w.ledger, err = ledger.Open(folder, &w.about)
	return err
}

// check reads and prepares the scenario of each point.
func (w *Sweep) check(ctx context.Context, g *grid.Grid) error {
	w.points = make([]point, g.Points())
	for i := range w.points {
		if err := ctx.Err(); err != nil {
			return err
		}
		labels, changes := g.Point(i)
		s, err := scenario.ReadChanged(g.Base, filepath.Dir(w.path), changes)
		if err == nil && batch.ReadOnce(s.Trace) {
			err = errors.New("a sweep cannot take its trace from a pipe: save it as a file")
		}
		s.AllowExec, s.Balancers = w.options.AllowExec, w.options.Balancers
		if w.points[i] = (point{labels: labels, scenario: s}); err != nil {
			return w.at(i, err)
		}
	}
	for i := uint64(0); len(w.about.Seeds) < g.SeedCount; i++ {
		w.about.Seeds = append(w.about.Seeds, w.points[0].scenario.Seed+i)
	}
	// These are what the load and the jobs' speeds follow, where they do.
	sizes, hardware := make([]string, len(w.points)), make([]string, len(w.points))
	err := w.Each(ctx, len(w.points), func(i int) error {
		p := &w.points[i]
		p.scenario.Seed = w.about.Seeds[0]
		e, err := w.Prepare(p.scenario)
		if err != nil {
			return w.at(i, err)
		}
		defer e.Close()
		if e.Trace == nil || p.scenario.Generate.Load > 0 {
			sizes[i] = fmt.Sprint(e.Capacity())
		}
		if e.SpeedsFollowCluster() {
			hardware[i] = e.Hardware()
		}
		p.jobs, p.reading = e.Jobs, batch.ReadingOf(e)
		return nil
	})
	differ := func(list []string) bool {
		return len(slices.Compact(slices.DeleteFunc(list, func(s string) bool { return s == "" }))) > 1
	}
	list := findings.Statements(w.about.Warnings)
	list.Add(differ(sizes), "The load is that of each cluster, so a larger one gets more work. For the same jobs on all, give a trace and no load.")
	list.Add(differ(hardware), "Jobs take their recorded times on each cluster, so faster hardware shortens none. Name the one that they ran on with recorded_on.")
	w.about.Warnings = list
	return err
}

// at says of which point err is.
func (w *Sweep) at(index int, err error) error {
	var values []string
	for i, label := range w.points[index].labels {
		values = append(values, w.about.Axes[i].Key+"="+label)
	}
	if len(values) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThat is with %s. No cell was run", err, strings.Join(values, ", "))
}
