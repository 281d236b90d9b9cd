// Package comparison runs alternatives on the same jobs and seeds, and sets each against the first.
package comparison

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/experiment"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/sim"
)

// Alternative is a scenario to compare, under a name of its own.
type Alternative struct {
	Name     string
	Scenario scenario.Scenario
}

// Options say how alternatives are compared.
type Options struct {
	// Seeds is their number, from the first scenario's on. The default is 10.
	Seeds int
	// Resample is "auto" (the default), "week", "day" or "none".
	Resample string
	// Folder, if set, gets comparison.json, which names Command as what made it.
	Folder, Command string
	// Progress, if set, is told how many jobs of all runs are done.
	Progress func(done, total int)
}

// comparison is one under way.
type comparison struct {
	batch.Batch
	found        *findings.Comparison
	alternatives []Alternative
	resampling   experiment.Resampling
	generated    bool
	// pinned says that jobs are generated for the first alternative's cluster, as the others differ in size.
	pinned bool
	// recorded is the cluster on which jobs take their recorded times, if the alternatives differ in theirs.
	recorded string
	jobs     []int
	// runs go by alternative, and then by seed.
	runs [][]observation
}

type observation struct {
	summary *results.Summary
	groups  map[measure.Group]measure.Total
}

// Run runs the alternatives on the same seeds, and sets each against the first.
func Run(ctx context.Context, alternatives []Alternative, table []policies.Entry, o Options) (*findings.Comparison, error) {
	if len(alternatives) < 2 {
		return nil, errors.New("a comparison needs two alternatives or more")
	}
	seeds, err := batch.CheckSeeds(cmp.Or(o.Seeds, batch.DefaultSeeds))
	if err != nil {
		return nil, err
	}
	c := &comparison{Batch: batch.Batch{Table: table}, alternatives: slices.Clone(alternatives), found: &findings.Comparison{
		Provenance: findings.NewProvenance(o.Command), Caveats: batch.NewCaveats(), Seed: alternatives[0].Scenario.Seed, Seeds: seeds,
	}}
	defer c.Close()
	if err := c.check(cmp.Or(o.Resample, "auto")); err != nil {
		return nil, err
	}
	out, err := batch.BeginFolder(o.Folder, "comparison.json")
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	if err := c.run(ctx, o.Progress); err != nil {
		return nil, err
	}
	c.conclude()
	return c.found, out.Commit(c.found)
}

// check prepares each alternative once, so that none fails after the others have run.
func (c *comparison) check(resample string) error {
	var first *experiment.Experiment
	for i := range c.alternatives {
		a := &c.alternatives[i]
		name := filepath.Base(a.Scenario.Trace)
		if a.Scenario.Seed != c.found.Seed {
			return fmt.Errorf("%s has the seed %d, and the first has %d: give all the same one with --seed", a.Name, a.Scenario.Seed, c.found.Seed)
		}
		if err := c.KeepTrace(&a.Scenario); err != nil {
			return err
		}
		// A trace that is scaled to a load is scaled once, for the first cluster.
		if s, given := &a.Scenario, c.alternatives[0].Scenario; i > 0 && s.Trace != "" && s.Trace == given.Trace && s.Generate.Load > 0 && s.Generate == given.Generate && s.Options == given.Options {
			s.Generate.Load, s.LoadScale = 0, first.Scenario.LoadScale
		}
		e, err := c.Prepare(a.Scenario)
		if err != nil {
			return err
		}
		e.Close()
		batch.ReadingOf(e).AddTo(&c.found.Provenance, &c.found.Caveats)
		c.jobs = append(c.jobs, e.Jobs)
		c.found.Policies = append(c.found.Policies, findings.Alternative{Name: a.Name, Policy: e.Scenario.Policy, Cluster: e.Cluster.Name})
		if i == 0 {
			first, c.generated, c.found.Workload = e, e.Trace == nil, e.DescribeWorkload(name)
			if c.resampling, err = e.Resampling(resample); err != nil {
				return err
			}
			continue
		}
		if err := c.pair(first, e, a.Name, resample); err != nil {
			return err
		}
	}
	c.found.Resampled, c.found.Method = c.resampling.Unit, c.resampling.Method(c.generated, c.found.Seeds)
	return nil
}

// pair settles how e is to get the jobs of first, and warns if it does not.
func (c *comparison) pair(first, e *experiment.Experiment, name, resample string) error {
	a, b, baseline := &first.Scenario, &e.Scenario, c.alternatives[0].Name
	if (e.Trace == nil) != c.generated {
		return fmt.Errorf("of %s and %s, one has a trace and the other generates its jobs, so their runs cannot be paired: give both the same --trace", baseline, name)
	}
	c.pinned = c.pinned || c.generated && e.Capacity() != first.Capacity()
	otherDates := !c.generated && (e.Window().First != first.Window().First || e.Window().Last != first.Window().Last)
	if a.Generate != b.Generate || otherDates || !c.generated && (e.Trace.SHA256 != first.Trace.SHA256 || e.Jobs != first.Jobs) {
		c.found.Warnings = append(c.found.Warnings, fmt.Sprintf("OTHER JOBS: %s does not have the workload of %s, so that is part of the difference.", name, baseline))
	}
	if otherDates && c.resampling.Unit != "" {
		if c.resampling = (experiment.Resampling{}); resample != "auto" {
			return fmt.Errorf("%s covers other dates than %s, so they cannot be resampled alike: leave out --resample", name, baseline)
		}
	}
	if a.Cluster != b.Cluster || a.ClusterYAML != b.ClusterYAML || !slices.Equal(a.Set, b.Set) {
		return c.fixSpeeds(first)
	}
	return nil
}

// fixSpeeds has all alternatives take their jobs' times as recorded on the first one's cluster.
func (c *comparison) fixSpeeds(first *experiment.Experiment) (err error) {
	if first.SpeedsFollowCluster() && c.recorded == "" {
		c.recorded, err = c.RecordedOn(first)
		c.found.Assumptions = append(c.found.Assumptions, "Jobs with a model take their recorded times on the first cluster, unless --recorded-on names another.")
	}
	return err
}

func (c *comparison) run(ctx context.Context, progress func(done, total int)) error {
	count, n := len(c.alternatives), c.resampling.Runs(c.found.Seeds)
	m := batch.Meter{Report: progress}
	for _, jobs := range c.jobs {
		c.runs, m.Total = append(c.runs, make([]observation, n)), m.Total+n*jobs
	}
	return c.Each(ctx, count*n, func(i int) error {
		which, run := i%count, i/count
		s := c.alternatives[which].Scenario
		s.RecordedOn = cmp.Or(s.RecordedOn, c.recorded)
		if s.Seed += uint64(run); c.pinned {
			var err error
			if s, err = c.Pin(ctx, s, c.alternatives[0].Scenario, fmt.Sprint(i, ".csv")); err != nil {
				return err
			}
			defer c.Forget(s.Trace)
		}
		e, err := c.Prepare(s)
		if err != nil {
			return err
		}
		defer e.Close()
		tick, finish := m.Run(c.jobs[which])
		defer finish()
		var groups *measure.Groups
		summary, err := e.Replicate(ctx, c.resampling, c.resampling.Unit != "" && run > 0, func(e *experiment.Experiment) func(*sim.Outcome) {
			groups = measure.NewGroups(e.Cluster, e.Window())
			return func(o *sim.Outcome) { groups.Add(o); tick() }
		})
		if err != nil {
			return fmt.Errorf("%s, with the seed %d: %w", c.alternatives[which].Name, s.Seed, err)
		}
		c.runs[which][run] = observation{summary, groups.Totals()}
		return nil
	})
}
