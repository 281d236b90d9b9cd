package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/ledger"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/experiments/slurmjob"
	"dryrack.example/dryrack/sim"
)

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
	m := batch.Meter{Report: progress, Total: total}
	err = w.Each(ctx, len(todo), func(i int) error {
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
func (w *Sweep) runCell(ctx context.Context, cell int, m *batch.Meter) (c ledger.Cell, _ error) {
	p, seed := w.pointOf(cell)
	s := p.scenario
	c.Cell, s.Seed = cell, seed
	count, finish := m.Run(p.jobs)
	defer finish()
	defer func() {
		if cause := recover(); cause != nil {
			c.Error = fmt.Sprint("panic: ", cause)
		}
	}()
	e, err := w.Prepare(s)
	if err == nil {
		defer e.Close()
		if !slices.Equal(batch.ReadingOf(e).Inputs, p.reading.Inputs) {
			return c, errors.New("an input file changed while the sweep ran: restore it, and run the sweep again")
		}
		c.Summary, err = e.Observe(ctx, func(*sim.Outcome) { count() })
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
	if w.options.Folder == "" || batch.ReadOnce(w.path) {
		return "", "", errors.New("the nodes must be able to read the sweep and write its results: name a file, and --out")
	}
	array := slurmjob.Array{
		Command: w.command(program, w.path, w.options.Folder), Here: scenario.Absolute("."),
		Folder: scenario.Absolute(filepath.Join(w.options.Folder, "slurm")), Tasks: min(tasks, w.about.Cells), Options: options,
	}
	if err = w.ledger.Begin(); err == nil {
		err = array.Write()
	}
	if err != nil || trial {
		return "", "", err
	}
	return array.Submit(ctx)
}
