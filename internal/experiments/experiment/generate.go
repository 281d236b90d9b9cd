package experiment

import (
	"context"
	"io"

	"dryrack.example/dryrack/internal/experiments/outdir"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// WriteJobs writes a generated experiment's jobs as a native trace.
func (e *Experiment) WriteJobs(ctx context.Context, to io.Writer) error {
	rules := e.rules()
	rules.Site = nil // the file holds requests, which a site shapes when they are replayed
	return traces.WriteGenerated(to, func() sim.Source { return &interruptible{ctx, rules.Jobs(e.source())} })
}

// SaveJobs is WriteJobs to a file, whole or not at all. It replaces only a file that it wrote.
func (e *Experiment) SaveJobs(ctx context.Context, path string) error {
	return outdir.WriteFile(path, traces.IsGenerated, func(to io.Writer) error { return e.WriteJobs(ctx, to) })
}

// WriteDrawn is WriteJobs for the jobs as they were drawn, with no time limit or model given to them.
func (e *Experiment) WriteDrawn(ctx context.Context, to io.Writer) error {
	return traces.WriteGenerated(to, func() sim.Source { return &interruptible{ctx, e.source()} })
}

type interruptible struct {
	ctx  context.Context
	jobs sim.Source
}

func (i *interruptible) Next() (*models.Job, error) {
	if err := i.ctx.Err(); err != nil {
		return nil, err
	}
	return i.jobs.Next()
}
