package spool

import (
	"encoding/binary"
	"math"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Coder packs the fields that it is shown, or unpacks into them, so that one list serves both ways.
type Coder struct {
	// to is nil when unpacking.
	to   []byte
	from reader
}

// Number codes numbers of one type.
func Number[N ~int | ~int64 | ~uint8](c *Coder, numbers ...*N) {
	for _, n := range numbers {
		if c.to != nil {
			c.to = binary.AppendUvarint(c.to, uint64(*n))
		} else {
			value, rest := c.from.unsigned()
			*n, c.from = N(value), rest
		}
	}
}

// Text codes strings.
func (c *Coder) Text(texts ...*string) {
	for _, s := range texts {
		if c.to != nil {
			c.to = addText(c.to, *s)
		} else {
			*s, c.from = c.from.text()
		}
	}
}

// Flags codes up to 63 truths.
func (c *Coder) Flags(flags ...*bool) {
	var bits int64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	Number(c, &bits)
	for i, flag := range flags {
		*flag = bits>>i&1 != 0
	}
}

// Resources codes amounts.
func (c *Coder) Resources(r *models.Resources) {
	Number(c, &r.GPUs)
	Number(c, &r.CPUs)
	Number(c, &r.Memory)
}

// Options codes a job's options.
func (c *Coder) Options(o *models.Options) {
	c.Text(&o.Constraint, &o.Only, &o.Exclude, &o.Name, &o.QOS, &o.Dependency, &o.Array, &o.Reservation)
	c.Flags(&o.Exclusive, &o.AllMemory, &o.Splits, &o.KillInvalid, &o.Awaited, &o.NoRequeue, &o.Interactive, &o.OpenTasks, &o.LimitSupplied)
	Number(c, &o.Nice, &o.Task, &o.Throttle, &o.AskedNodes)
	Number(c, &o.Begin)
	Number(c, &o.MinLimit)
	c.Resources(&o.Asked)
}

// rest codes what a plain job lacks. The record comes last, so that unpacking can do without it.
func (c *Coder) rest(j *models.Job, rec *format.Record) {
	if present(c, &j.Options) {
		c.Options(j.Options)
	}
	if present(c, &j.Fate) {
		c.fate(j.Fate)
	}
	if present(c, &j.Training) {
		c.training(j.Training)
	}
	if c.Flags(&j.LimitAssumed); rec == nil {
		return
	}
	c.Flags(&rec.Replayable)
	c.Text(&rec.Reason)
	Number(c, &rec.Eligible)
	Number(c, &rec.Priority)
	for i := range length(c, &rec.Runs) {
		run := &rec.Runs[i]
		Number(c, &run.Submit, &run.Start, &run.End)
		Number(c, &run.Ending)
		c.Text(&run.Nodes)
		c.Resources(&run.Held)
	}
}

func (c *Coder) training(t *models.Training) {
	c.Text(&t.Model, &t.Label, &t.DataSet)
	Number(c, &t.Batch, &t.MinGPUs, &t.MaxGPUs)
	Number(c, &t.Deadline)
	Number(c, &t.Estimate)
	Number(c, &t.Input)
	for _, x := range []*float64{&t.Steps, &t.Weight, &t.FlopsPerByte, &t.Skew} {
		bits := int64(math.Float64bits(*x))
		Number(c, &bits)
		*x = math.Float64frombits(uint64(bits))
	}
}

func (c *Coder) fate(f *models.Fate) {
	Number(c, &f.Ending)
	Number(c, &f.Cancel)
	for i := range length(c, &f.Earlier) {
		Number(c, &f.Earlier[i].Duration)
		Number(c, &f.Earlier[i].Ending)
	}
	if present(c, &f.Past) {
		Number(c, &f.Past.Start)
		for i := range length(c, &f.Past.Nodes) {
			Number(c, &f.Past.Nodes[i])
		}
	}
}

// present codes whether a pointer is set, and allocates for it when unpacking.
func present[T any](c *Coder, p **T) bool {
	set := *p != nil
	if c.Flags(&set); set && *p == nil {
		*p = new(T)
	}
	return set
}

// length codes a list's length, and allocates for it when unpacking.
func length[T any](c *Coder, list *[]T) int {
	n := len(*list)
	if Number(c, &n); n != len(*list) {
		*list = make([]T, n)
	}
	return n
}
