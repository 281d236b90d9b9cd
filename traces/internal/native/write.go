package native

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces/internal/format"
)

// A column marks generated traces, since a comment line would trip other CSV readers.
const (
	generatorColumn = "generator"
	generatorName   = "dryrack"
)

// generatedHeader has the columns that every generated trace begins with.
func generatedHeader() []string {
	return []string{"job_id", "user", "submit", "duration", "gpus", "cpus", "time_limit"}
}

// WriteGenerated writes generated jobs, with further columns only where some job needs them.
// The header depends on the last job too, so it goes through the jobs twice.
func WriteGenerated(to io.Writer, jobs func() sim.Source) error {
	var row models.Job
	var x extras
	rec := format.Record{Replayable: true}
	start, header, needed := models.Never, generatedHeader(), map[string]bool{}
	further := slices.DeleteFunc(slices.Concat(jobColumns(&row, &start, false), x.columns(false)), func(c column) bool { return slices.Contains(header, c.name) })
	if err := each(jobs(), func(j *models.Job) error {
		if j.Options != nil || j.Fate != nil || j.Training != nil || j.Account != "" || j.Linger != 0 ||
			j.Request != (models.Request{Resources: models.Resources{GPUs: j.GPUs, CPUs: j.CPUs}}) {
			row = *j
			x.set(j, &rec)
			markNeeded(needed, further)
		}
		return nil
	}); err != nil {
		return err
	}
	further = slices.DeleteFunc(further, func(c column) bool { return !needed[c.name] })
	w := csvout.New(to, slices.Concat(header, namesOf(further), []string{generatorColumn})...)
	if err := each(jobs(), func(j *models.Job) error {
		if writePlain(w, j); len(further) > 0 {
			row = *j
			x.set(j, &rec)
			writeCells(w, further)
		}
		w.Word(generatorName)
		return w.End()
	}); err != nil {
		return err
	}
	return w.Flush()
}

func each(jobs sim.Source, use func(*models.Job) error) error {
	for {
		j, err := jobs.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = use(j)
		}
		if err != nil {
			return err
		}
	}
}

func writePlain(w *csvout.Writer, j *models.Job) {
	w.Text(j.ID)
	w.Text(j.User)
	w.Seconds(time.Duration(j.Submit))
	w.Seconds(j.Duration)
	w.Thousandths(int64(j.GPUs))
	w.Thousandths(int64(j.CPUs))
	if j.Limit == models.Unlimited {
		w.Text("UNLIMITED")
	} else {
		w.Seconds(j.Limit)
	}
}

// markNeeded adds the columns in which the current job has something.
func markNeeded(needed map[string]bool, columns []column) {
	for _, c := range columns {
		if !needed[c.name] && c.text() != "" {
			needed[c.name] = true
		}
	}
}

func namesOf(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

func writeCells(w *csvout.Writer, columns []column) {
	for _, c := range columns {
		if c.name == "nice" { // a negative number is no formula
			w.Word(c.text())
		} else {
			w.Text(c.text())
		}
	}
}

// IsGenerated reports whether head begins a file that WriteGenerated wrote.
func IsGenerated(head []byte) bool {
	header, rest, _ := bytes.Cut(head, []byte("\n"))
	first, _, _ := bytes.Cut(rest, []byte("\n"))
	return bytes.HasPrefix(header, []byte(strings.Join(generatedHeader(), ",")+",")) &&
		bytes.HasSuffix(header, []byte(","+generatorColumn)) && bytes.HasSuffix(first, []byte(","+generatorName))
}
