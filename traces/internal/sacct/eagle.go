package sacct

import (
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/traces/internal/format"
)

// MatchesEagle reports whether h is the header of NREL's Eagle data set, which is sacct's columns renamed.
func MatchesEagle(h *table.Header) bool {
	return h.Has("submit_time", "start_time", "end_time", "processors_req", "nodes_req")
}

// ReadEagle reads the table below h. It has requests only, with memory in MiB for the whole job.
func ReadEagle(reading *format.Reading, h table.Header) error {
	return read(reading, func(r *reader) error {
		r.Format, r.tasksShareID = "eagle-csv", true
		t := table.Open(r.File, h, r.Style)
		c := cells{names: &[fieldCount]string{fieldReqGRES: "gpus_req"}}
		var columns [fieldCount]table.Column
		for f, name := range [fieldCount]string{
			fieldID: "job_id", fieldUser: "user", fieldAccount: "account", fieldPartition: "partition", fieldQOS: "qos", fieldName: "name",
			fieldSubmit: "submit_time", fieldStart: "start_time", fieldEnd: "end_time", fieldState: "state",
			fieldLimit: "wallclock_req", fieldReqNodes: "nodes_req", fieldReqCPUs: "processors_req", fieldReqMem: "mem_req",
		} {
			if strings.HasSuffix(name, "_time") {
				columns[f] = t.TimeColumn(name)
			} else if name != "" {
				columns[f] = t.Column(name)
			}
			if name != "" && columns[f].Present() {
				c.names[f] = name
			}
		}
		gpus := t.Column("gpus_req")
		r.StatesLimits = c.has(fieldLimit)
		for t.Next() {
			c.line, c.values = t.Line(), [fieldCount]string{}
			for f, column := range columns {
				if c.names[f] != "" && field(f) != fieldReqGRES && t.Given(column) {
					c.values[f] = t.Text(column)
				}
			}
			retype(t, &columns, &c.values)
			if t.Given(gpus) {
				c.values[fieldReqGRES] = "PER_JOB:gpu:" + strconv.Itoa(t.Count(gpus, int(mostGPUs)))
			}
			if t.Err() != nil {
				break
			}
			if cpus := c.values[fieldReqCPUs]; cpus == c.values[fieldReqNodes] {
				r.Remark(c.line, "processors_req equals nodes_req, so the job probably held more CPUs than it is replayed with")
			}
			if err := r.take(&c); err != nil {
				return err
			}
		}
		return r.Finish(t)
	})
}

// retype writes the row's numbers and dates as sacct would, whatever pandas or a spreadsheet made of them.
func retype(t *table.Table, columns *[fieldCount]table.Column, values *[fieldCount]string) {
	var earlier int64
	for f, value := range values {
		if value == "" {
			continue
		}
		switch c := columns[f]; field(f) {
		case fieldID:
			values[f] = quantity.Ungrouped(value) // the data set has no steps
		case fieldLimit:
			values[f] = "0:0:" + strconv.Itoa(int(t.Duration(c)/time.Second))
		case fieldReqNodes, fieldReqCPUs, fieldReqMem:
			if strings.Trim(value, "0123456789.,eE+ \u00a0\u202f") == "" {
				values[f] = strconv.FormatFloat(t.Real(c), 'f', -1, 64)
			}
		case fieldSubmit, fieldStart, fieldEnd:
			if strings.Count(value, "/") == 2 { // later rows may settle the order of day and month
				earlier = t.TimeAfter(c, earlier)
				values[f] = time.Unix(0, earlier).UTC().Format(time.RFC3339)
			}
		}
	}
}
