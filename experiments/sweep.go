package experiments

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"dryrack.example/dryrack/experiments/internal/grid"
	"dryrack.example/dryrack/experiments/internal/ledger"
	"dryrack.example/dryrack/experiments/internal/slurmjob"
	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/shellword"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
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
	_, _ = fmt.Fprintln(digest, Version(), g.Meaning) // a hash takes all that it is given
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

// Cells returns the number of runs in the sweep.
func (w *Sweep) Cells() int { return w.about.Cells }

func (w *Sweep) pointOf(cell int) (*point, uint64) {
	seeds := w.about.Seeds
	return &w.points[(cell-1)/len(seeds)], seeds[(cell-1)%len(seeds)]
}

// Run runs the cells of shard I of N, counted from 1, that have no result yet. A cell that fails is kept as that, and
// is tried again next time. It returns how many it ran and how many of those failed. Progress counts jobs, and may be nil.
func (w *Sweep) Run(ctx context.Context, shard, shards int, progress func(done, total int)) (ran, failed int, err error) {
	if shard < 1 || shard > shards {
		return 0, 0, fmt.Errorf("there is no shard %d of %d: they count from 1", shard, shards)
	}
	if err := w.ledger.Begin(); err != nil {
		return 0, 0, err
	}
	var todo []int
	total := 0
	for cell := shard; cell <= w.about.Cells; cell += min(shards, w.about.Cells) {
		if had, err := w.ledger.Read(cell); err != nil {
			return 0, 0, err
		} else if p, _ := w.pointOf(cell); had == nil || had.Summary == nil {
			todo, total = append(todo, cell), total+p.jobs
		}
	}
	var runs, failures atomic.Int64
	m := meter{report: progress, total: total}
	err = w.each(ctx, len(todo), func(i int) error {
		c, err := w.runCell(ctx, todo[i], &m)
		if err == nil {
			err = w.ledger.Write(c)
		}
		if err == nil {
			if runs.Add(1); c.Summary == nil {
				failures.Add(1)
			}
		}
		return err
	})
	return int(runs.Load()), int(failures.Load()), err
}

// runCell returns an error only if the whole sweep must stop.
func (w *Sweep) runCell(ctx context.Context, cell int, m *meter) (c ledger.Cell, _ error) {
	p, seed := w.pointOf(cell)
	s := p.scenario
	c.Cell, s.Seed = cell, seed
	count, finish := m.run(p.jobs)
	defer finish()
	defer func() {
		if cause := recover(); cause != nil {
			c.Error = fmt.Sprint("panic: ", cause)
		}
	}()
	e, err := w.prepare(s)
	if err == nil {
		defer e.Close()
		if !slices.Equal(e.reading().inputs, p.reading.inputs) {
			return c, errors.New("an input file changed while the sweep ran: restore it, and run the sweep again")
		}
		c.Summary, err = e.observe(ctx, e.jobs(), func(*sim.Outcome) { count() })
	}
	if err != nil {
		c.Error, _, _ = strings.Cut(err.Error(), "\ngoroutine ") // a stack differs from run to run
	}
	return c, ctx.Err()
}

// Submit writes scripts for a Slurm job array of that many tasks into the folder, and unless it is a trial, submits
// them with the options. It returns the ids of the array and of the job that merges.
func (w *Sweep) Submit(ctx context.Context, tasks int, options []string, trial bool) (cells, merge string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	if w.options.Folder == "" || readOnce(w.path) {
		return "", "", errors.New("the nodes must be able to read the sweep and write its results: name a file, and --out")
	}
	array := slurmjob.Array{
		Command: w.command(program, w.path, w.options.Folder), Here: absolute("."),
		Folder: absolute(filepath.Join(w.options.Folder, "slurm")), Tasks: min(tasks, w.about.Cells), Options: options,
	}
	if err = w.ledger.Begin(); err == nil {
		err = array.Write()
	}
	if err != nil || trial {
		return "", "", err
	}
	return array.Submit(ctx)
}
