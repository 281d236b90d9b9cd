package traces

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/internal/format"
)

// awaited holds the ids that dependencies name. A job is marked on its way out of
// the spool, since the one that waits for it may stand anywhere in the file.
type awaited map[string]bool

func (a *awaited) collect(j *models.Job) {
	if j.Options == nil || j.Options.Dependency == "" {
		return
	}
	if *a == nil {
		*a = awaited{}
	}
	list, _ := depend.Parse(j.Options.Dependency) // the reader has checked it
	for _, term := range list.Terms {
		if term.Job != "" {
			(*a)[strings.Clone(term.Job)] = true
		}
	}
}

func (a awaited) mark(j *models.Job) {
	if a[j.ID] || j.Options != nil && a[j.Options.Array] {
		if j.Options == nil {
			j.Options = &models.Options{}
		}
		j.Options.Awaited = true
	}
}

// noteAbsent warns of the ids that no job has.
func (a awaited) noteAbsent(r *format.Reading, jobs sim.Source) error {
	absent := maps.Clone(a)
	for len(absent) > 0 {
		j, err := jobs.Next()
		if errors.Is(err, io.EOF) {
			r.Notef("Dependencies name %s that the trace lacks, such as %s; those count as met.",
				quantity.Plural(len(absent), "job"), textfile.Quote(slices.Min(slices.Collect(maps.Keys(absent)))))
			break
		} else if err != nil {
			return err
		}
		if delete(absent, j.ID); j.Options != nil {
			delete(absent, j.Options.Array)
		}
	}
	return nil
}

type marked struct {
	jobs    sim.Source
	awaited awaited
}

func (m marked) Next() (*models.Job, error) {
	j, err := m.jobs.Next()
	if err == nil {
		m.awaited.mark(j)
	}
	return j, err
}
