package native

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// The generator column of a converted trace has convertedMark, and after it the others that apply.
const (
	convertedMark  = "dryrack convert"
	generatedMark  = " generated"
	anonymizedMark = " anonymized"
)

// Write writes a trace that reads back as the same jobs and records. It leaves out the columns that no job needs.
func Write(to io.Writer, log *format.Log) error {
	var j models.Job
	var x extras
	start := models.Never
	columns := slices.Concat(jobColumns(&j, &start, log.Dated), x.columns(log.Dated))
	load := func(job *models.Job, rec *format.Record) {
		x.set(job, rec)
		if j, start = *job, models.Never; len(rec.Runs) > 0 {
			start = rec.Runs[0].Start
		}
	}
	needed := map[string]bool{"time_limit": log.StatesLimits}
	see := func() { markNeeded(needed, columns) }
	var latest models.Time
	if err := log.Each(func(job *models.Job, rec *format.Record) error {
		load(job, rec)
		see()
		latest = max(latest, job.Submit, rec.End())
		return nil
	}); err != nil {
		return err
	}
	loadWhole := func() {
		if x.logBegin, x.epoch, x.processors = log.LogBegin, int(log.Epoch), log.Processors; log.LogEnd > latest {
			x.logEnd = log.LogEnd
		}
	}
	loadWhole()
	see()
	columns = slices.DeleteFunc(columns, func(c column) bool { return !needed[c.name] })
	w, mark, first := csvout.New(to, append(namesOf(columns), generatorColumn)...), markOf(log), true
	if err := log.Each(func(job *models.Job, rec *format.Record) error {
		if load(job, rec); first {
			loadWhole()
			first = false
		}
		writeCells(w, columns)
		w.Word(mark)
		return w.End()
	}); err != nil {
		return err
	}
	return w.Flush()
}

// jobColumns are those of a plain job, for writing only. start is Never if none is recorded.
func jobColumns(j *models.Job, start *models.Time, dated bool) []column {
	always := func(name string, text func() string) column { return column{name: name, text: text} }
	limit := durationColumn("time_limit", &j.Limit)
	return []column{
		textColumn("job_id", &j.ID, nil), textColumn("user", &j.User, nil), textColumn("account", &j.Account, nil), textColumn("partition", &j.Partition, nil),
		always("submit", func() string { return timeText(j.Submit, dated) }),
		always("duration", func() string { return secondsText(j.Duration) }),
		always("gpus", func() string { return amountText(j.GPUs) }),
		textColumn("gpu_type", &j.GPUType, nil),
		always("cpus", func() string { return amountText(j.CPUs) }),
		memoryColumn("memory", &j.Memory),
		countColumn("nodes", &j.Nodes, 0, models.MaxNodes),
		always("time_limit", func() string {
			if j.Limit == models.Unlimited {
				return "UNLIMITED"
			}
			return limit.text()
		}),
		durationColumn("linger", &j.Linger),
		always("start", func() string {
			if *start == models.Never {
				return ""
			}
			return timeText(*start, dated)
		}),
	}
}

func markOf(log *format.Log) string {
	mark := convertedMark
	if log.Generated {
		mark += generatedMark
	}
	if log.Anonymized {
		mark += anonymizedMark
	}
	return mark
}

// IsConverted reports whether head begins a file that Write wrote.
func IsConverted(head []byte) bool {
	header, rest, _ := bytes.Cut(head, []byte("\n"))
	return strings.HasPrefix(string(header), "job_id,") && strings.HasSuffix(string(header), ","+generatorColumn) && bytes.Contains(rest, []byte(","+convertedMark))
}
