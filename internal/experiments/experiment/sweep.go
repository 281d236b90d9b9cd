package experiment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/grid"
	"dryrack.example/dryrack/internal/experiments/ledger"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/version"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/policies"
)

// SweepOptions say where and how a sweep runs. None changes its results.
type SweepOptions struct {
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
	batch
	path    string
	options SweepOptions
	points  []point
	about   results.Sweep
	ledger  *ledger.Ledger
}

// point is one value of each axis. Cell n, from 1, is of point (n-1)/seeds.
type point struct {
	labels   []string
	scenario Scenario
	jobs     int
	reading  reading
}

// OpenSweep reads the sweep at path, and checks each of its scenarios and the folder. It writes nothing there.
func OpenSweep(ctx context.Context, path string, table []policies.Entry, o SweepOptions) (*Sweep, error) {
	w := &Sweep{batch: batch{table: table, workers: o.Workers}, path: path, options: o}
	if err := w.open(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close releases what the sweep holds.
func (w *Sweep) Close() { w.close() }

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
	w.about = results.Sweep{
		Provenance: newProvenance(shellword.Join(w.command(programName, w.path, w.options.Folder)...)), Caveats: newCaveats(),
		Definition: source.Text, Axes: []results.Axis{}, Seeds: g.Seeds, Cells: g.Points() * g.SeedCount, Points: []results.SweepPoint{},
	}
	w.about.Inputs = append(w.about.Inputs, results.Input{Role: "sweep", Path: absolute(w.path), SHA256: source.SHA256})
	for _, axis := range g.Axes {
		a := results.Axis{Key: axis.Key}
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
		p.reading.addTo(&w.about.Provenance, &w.about.Caveats)
		for _, in := range p.reading.inputs {
			_, _ = fmt.Fprintln(digest, in.SHA256)
		}
		_, _ = fmt.Fprintln(digest, p.scenario.ClusterYAML)
	}
	w.about.Fingerprint = fmt.Sprintf("%x", digest.Sum(nil))
	folder := w.options.Folder
	if folder == "" {
		if folder, err = w.temporary("sweep"); err != nil {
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
		s, err := readChanged(g.Base, filepath.Dir(w.path), changes)
		if err == nil && readOnce(s.Trace) {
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
	err := w.each(ctx, len(w.points), func(i int) error {
		p := &w.points[i]
		p.scenario.Seed = w.about.Seeds[0]
		e, err := w.prepare(p.scenario)
		if err != nil {
			return w.at(i, err)
		}
		defer e.Close()
		if e.Trace == nil || p.scenario.Generate.Load > 0 {
			sizes[i] = fmt.Sprint(e.capacity())
		}
		if e.speedsFollowCluster() {
			hardware[i] = fmt.Sprint(powerOrigins(e.Cluster), e.Cluster.NetworkOrDefault().AllReduce)
		}
		p.jobs, p.reading = e.Jobs, e.reading()
		return nil
	})
	differ := func(list []string) bool {
		return len(slices.Compact(slices.DeleteFunc(list, func(s string) bool { return s == "" }))) > 1
	}
	list := statements(w.about.Warnings)
	list.add(differ(sizes), "The load is that of each cluster, so a larger one gets more work. For the same jobs on all, give a trace and no load.")
	list.add(differ(hardware), "Jobs take their recorded times on each cluster, so faster hardware shortens none. Name the one that they ran on with recorded_on.")
	w.about.Warnings = list
	return err
}

// capacity is what generated jobs are sized for.
func (e *Experiment) capacity() int64 {
	has := e.Cluster.Resources()
	if len(e.Cluster.Partitions) > 0 {
		has = e.Cluster.ResourcesOf(e.Cluster.Partitions[0].Nodes)
	}
	if has.GPUs > 0 {
		return int64(has.GPUs)
	}
	return int64(has.CPUs)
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
