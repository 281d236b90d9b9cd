// Package swf reads the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// The fields that are read, numbered from 0.
const (
	jobNumber = 0
	submit    = 1
	wait      = 2
	runTime   = 3
	allocated = 4
	requested = 7
	limit     = 8
	status    = 10
	user      = 11
	group     = 12
	preceding = 16
	fields    = 18
)

func fieldName(field int) string {
	return map[int]string{
		submit: "submit time", wait: "wait", runTime: "run time", allocated: "allocated processors",
		requested: "requested processors", limit: "requested time",
	}[field]
}

// unknown is how SWF writes a value that the log lacks.
const unknown = -1

// Matches reports whether head has SWF's header comments, or begins with a record.
func Matches(head []byte) bool {
	for line := range bytes.Lines(head) {
		words := strings.Fields(string(line))
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if words[0][0] == ';' {
			if key, _ := headerField(string(line)); key == "maxprocs" || key == "maxnodes" || key == "unixstarttime" || key == "version" {
				return true
			}
			continue
		}
		return len(words) >= fields && strings.Trim(strings.Join(words[:limit+1], ""), "0123456789.,-e+") == ""
	}
	return false
}

func headerField(line string) (key, value string) {
	key, value, _ = strings.Cut(strings.TrimLeft(line, "; \t"), ":")
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

type reader struct {
	names [256]struct {
		number int64
		text   string
	}
	*format.Reading
	line  int
	cells cells
	err   error

	maxProcs, maxNodes int64
	dependent, resized int
	asides             int
	job                models.Job
}

// Read reads the log. A job runs for as long as it did, whatever its status.
func Read(reading *format.Reading) error {
	r := &reader{Reading: reading}
	r.Format = "swf"
	lines := bufio.NewScanner(r.File)
	lines.Buffer(make([]byte, 64<<10), textfile.LongestLine)
	for r.err == nil && lines.Scan() {
		r.line++
		r.read(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return r.File.Errorf(r.line+1, "the line is over %s long: check that this is an SWF file", quantity.FormatBytes(textfile.LongestLine))
	} else if lines.Err() != nil { // a damaged archive also explains a bad last record
		return r.File.Wrap(lines.Err())
	}
	r.finish()
	return r.err
}

func (r *reader) read(line []byte) {
	count := r.cells.split(line)
	if count == fields && r.cells.text(0)[0]-'0' <= 9 {
		r.record()
		return
	}
	text := strings.TrimSpace(unsaved(string(line)))
	switch count = r.cells.split([]byte(text)); {
	case count == 0 || r.cells.text(0)[0] == '#':
	case r.cells.text(0)[0] == ';':
		r.comment(text)
	case r.isAside(text):
		r.asides++
	case count < fields:
		r.err = r.File.Errorf(r.line, "the record %s has %d fields and SWF has 18: write -1 for those unknown, or begin a comment with ;", textfile.Quote(text), count)
	default:
		r.record()
	}
}

func (r *reader) comment(line string) {
	key, value := headerField(line)
	to := map[string]*int64{"maxprocs": &r.maxProcs, "maxnodes": &r.maxNodes, "unixstarttime": &r.Epoch}[key]
	if to == nil || value == "" || value == "-1" {
		return
	}
	// A partitioned machine lists its parts after the total.
	n, err := quantity.Count(strings.Fields(value)[0], 0, 1<<33)
	if err != nil {
		r.err = r.File.Errorf(r.line, "the header's value %s %w", textfile.Quote(value), err)
	}
	*to = n
}

func (r *reader) record() {
	r.Records++
	j := &r.job
	*j = models.Job{ID: string(r.cells.text(jobNumber)), User: r.name(user), Account: r.name(group)}
	if _, small := r.cells.small(jobNumber); !small {
		j.ID = plainNumber(j.ID)
	}
	j.Submit = models.Time(r.number(submit, int64(time.Second)))
	j.Duration = time.Duration(r.number(runTime, int64(time.Second)))
	j.Limit = max(time.Duration(r.number(limit, int64(time.Second))), 0)
	size, other := r.number(allocated, int64(models.CPU)), r.number(requested, int64(models.CPU))
	if r.Requested {
		size, other = other, size
	}
	if size <= 0 {
		size = other
	}
	j.CPUs = models.CPUs(size)
	waited, skip := time.Duration(r.number(wait, int64(time.Second))), ""
	switch {
	case r.err != nil:
		return
	case j.Submit == unknown:
		r.bad(submit, quantity.ErrNegative)
		return
	case j.CPUs > models.MaxCPUs:
		r.bad(allocated, quantity.ErrTooLarge)
		return
	case j.Duration == unknown:
		skip = "its run time is unknown or negative"
	case size <= 0:
		skip = "its number of processors is zero or unknown"
	case j.Duration > 0 && other > 0 && other != size:
		r.resized++
	}
	if cell := r.cells.text(preceding); cell[0] > '0' && cell[0] <= '9' {
		r.dependent++
	}
	if r.WantsStates {
		r.readState(j)
	}
	r.err = r.Take(j, r.line, waited, skip)
}

func (r *reader) readState(j *models.Job) {
	r.End(j, map[string]string{"1": "COMPLETED", "0": "FAILED", "5": "CANCELLED"}[plainNumber(string(r.cells.text(status)))])
}

// number returns a field times scale, or unknown.
func (r *reader) number(field int, scale int64) int64 {
	if n, ok := r.cells.small(field); ok {
		return max(n*scale, unknown)
	}
	n, err := quantity.Scaled(plainNumber(string(r.cells.text(field))), scale)
	// Beside -1, real logs have negative waits and run times, where a clock was set back or an end is missing.
	if errors.Is(err, quantity.ErrNegative) {
		return unknown
	} else if err != nil {
		r.bad(field, err)
	}
	return n
}

func (r *reader) bad(field int, problem error) {
	if r.err == nil {
		r.err = r.File.Errorf(r.line, "field %d (%s) %s %w", field+1, fieldName(field), textfile.Quote(string(r.cells.text(field))), problem)
	}
}

// name returns a field as text, or "" if it is unknown.
func (r *reader) name(field int) string {
	n, small := r.cells.small(field)
	if !small {
		if name := plainNumber(string(r.cells.text(field))); name != "-1" {
			return name
		}
	}
	if !small || n == unknown {
		return ""
	}
	// Users and groups are a few small numbers, whose names need not be made anew for each job. Only leading zeros can set two apart.
	known, text := &r.names[uint64(n)%uint64(len(r.names))], r.cells.text(field)
	if known.number != n || len(known.text) != len(text) {
		known.number, known.text = n, string(text)
	}
	return known.text
}

func (r *reader) finish() {
	r.Ignored(nil, r.asides)
	if r.Processors = int(min(r.maxProcs, int64(models.MaxCPUs/models.CPU))); r.Processors == 0 {
		r.Processors = int(min(r.maxNodes, models.MaxNodes))
	}
	if r.resized > 0 && r.Requested {
		r.Notef("%s got another number of processors than requested; the requested number is used.", quantity.Plural(r.resized, "job"))
	} else if r.resized > 0 {
		r.Notef("%s got another number of processors than requested; the allocated number is used (see --swf-size).", quantity.Plural(r.resized, "job"))
	}
	if r.dependent > 0 {
		r.Notef("%s named a preceding job; that is ignored.", quantity.Plural(r.dependent, "job"))
	}
}
