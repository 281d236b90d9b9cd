// Package native reads and writes dryrack's own trace: a CSV with a header.
package native

import (
	"cmp"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Matches reports whether h has the columns that a native trace needs.
func Matches(h *table.Header) bool {
	return h.Has("submit", "duration") && (h.Has("gpus") || h.Has("cpus"))
}

// Read reads the table below h.
func Read(r *format.Reading, h table.Header) error { return read(r, h, nil) }

// read is Read for a table to which m, unless it is nil, has been applied.
func read(r *format.Reading, h table.Header, m Mapping) error {
	r.Format = "native"
	r.Heed("gpu-unit")
	t := table.Open(r.File, h, r.Style)
	id, user, account, partition := t.Column("job_id"), t.Column("user"), t.Column("account"), t.Column("partition")
	times := findTimes(t, m)
	limit, linger := t.TimeColumn("time_limit"), t.TimeColumn("linger")
	gpus, gpuType, cpus, memory, nodes := t.Column("gpus"), t.Column("gpu_type"), t.Column("cpus"), t.SizeColumn("memory"), t.Column("nodes")
	generator := t.Column(generatorColumn)
	t.Require(gpus, cpus)
	r.StatesLimits = limit.Present()
	plain := func(j *models.Job) (time.Duration, string) {
		j.ID, j.User, j.Account, j.Partition = t.Name(id), t.Name(user), t.Name(account), t.Word(partition)
		wait, skip := times.read(t, j)
		if t.Given(gpus) {
			j.GPUs = format.Amount(t, gpus, cmp.Or(r.GPUUnit, 1000), models.MaxGPUs)
		} else if !t.Given(cpus) && gpus.Present() && m == nil {
			j.GPUs = models.GPUs(t.Amount(gpus, int64(models.MaxGPUs)))
		}
		if t.Given(cpus) || !gpus.Present() {
			j.CPUs = models.CPUs(t.Amount(cpus, int64(models.MaxCPUs)))
		}
		if t.Given(gpuType) {
			j.GPUType = t.Text(gpuType)
		}
		if t.Given(memory) {
			j.Memory = models.Bytes(t.Bytes(memory, int64(models.MaxMemory)))
		}
		if t.Given(nodes) {
			j.Nodes = t.Count(nodes, models.MaxNodes)
		}
		if t.Given(limit) {
			j.Limit = readLimit(t, limit)
		}
		if t.Given(linger) {
			j.Linger = t.Duration(linger)
		}
		if mark := t.Text(generator); strings.HasPrefix(mark, generatorName) {
			r.Generated = r.Generated || mark == generatorName || strings.Contains(mark, generatedMark)
			r.Anonymized = r.Anonymized || strings.Contains(mark, anonymizedMark)
		}
		if j.GPUs == 0 && j.CPUs == 0 {
			return wait, "it asks for no GPU and no CPU"
		}
		return wait, skip
	}
	var err error
	if x := findExtras(r, t, &h); len(x.columns) > 0 {
		err = x.rows(plain)
	} else {
		err = r.Rows(t, plain)
	}
	if r.Generated {
		r.Notef("The jobs and their time limits were generated, not recorded.")
	}
	if r.Anonymized {
		r.Notef("The trace was anonymized, so its names are pseudonyms.")
	}
	return err
}

func readLimit(t *table.Table, c table.Column) time.Duration {
	if text := t.Text(c); strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "infinite") {
		return models.Unlimited
	}
	return t.Duration(c)
}
