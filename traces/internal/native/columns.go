package native

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// extras are what a row may say beyond a plain job.
type extras struct {
	options  models.Options
	fate     models.Fate
	training models.Training
	record   format.Record
	// state, nodeList and runs wait for the rest of the row. unreplayable is negative so that its default is zero.
	state, nodeList, runs string
	unreplayable          bool
	// The rest is about the whole trace, and stands in any one row.
	logBegin, logEnd  models.Time
	epoch, processors int
}

// column is an optional column, tied to the field that it reads and writes.
type column struct {
	name string
	find func(*table.Table, string) table.Column
	// read takes a cell that is not empty.
	read func(*table.Table, table.Column)
	// text returns "" for the default.
	text func() string
}

// columns lists the optional columns over x's fields. Times are written as dates if dated is set.
func (x *extras) columns(dated bool) []column {
	o := &x.options
	task := countColumn("task", &o.Task, 0, math.MaxInt32)
	task.text = func() string {
		if o.Array == "" {
			return ""
		}
		return strconv.Itoa(o.Task)
	}
	return append(trainingColumns(&x.training, dated), []column{
		textColumn("name", &o.Name, nil),
		textColumn("qos", &o.QOS, nil),
		countColumn("nice", &o.Nice, math.MinInt32, math.MaxInt32),
		timeColumn("begin", &o.Begin, dated),
		textColumn("dependency", &o.Dependency, func(s string) error { _, err := depend.Parse(s); return err }),
		flagColumn("kill_invalid", &o.KillInvalid, "yes"),
		textColumn("array", &o.Array, nil),
		task,
		countColumn("throttle", &o.Throttle, 0, math.MaxInt32),
		textColumn("reservation", &o.Reservation, nil),
		durationColumn("min_limit", &o.MinLimit),
		flagColumn("no_requeue", &o.NoRequeue, "yes"),
		flagColumn("interactive", &o.Interactive, "yes"),
		textColumn("constraint", &o.Constraint, nil),
		textColumn("only_nodes", &o.Only, checkHosts),
		textColumn("exclude_nodes", &o.Exclude, checkHosts),
		flagColumn("exclusive", &o.Exclusive, "yes"),
		flagColumn("all_memory", &o.AllMemory, "yes"),
		flagColumn("splits", &o.Splits, "yes"),
		flagColumn("open_tasks", &o.OpenTasks, "yes"),
		amountColumn("asked_gpus", &o.Asked.GPUs, models.MaxGPUs),
		amountColumn("asked_cpus", &o.Asked.CPUs, models.MaxCPUs),
		memoryColumn("asked_memory", &o.Asked.Memory),
		countColumn("asked_nodes", &o.AskedNodes, 0, models.MaxNodes),
		textColumn("state", &x.state, nil),
		timeColumn("cancel", &x.fate.Cancel, dated),
		attemptsColumn("earlier_runs", &x.fate.Earlier),
		textColumn("node_list", &x.nodeList, nil),
		timeColumn("eligible", &x.record.Eligible, dated),
		countColumn("recorded_priority", &x.record.Priority, 0, math.MaxInt64),
		textColumn("reason", &x.record.Reason, nil),
		flagColumn("replayable", &x.unreplayable, "no"),
		textColumn(runsColumn, &x.runs, nil),
		timeColumn("log_begin", &x.logBegin, dated),
		timeColumn("log_end", &x.logEnd, dated),
		countColumn("epoch_unix_s", &x.epoch, 0, 1<<33),
		countColumn("stated_processors", &x.processors, 0, int(models.MaxCPUs/models.CPU)),
	}...)
}

func checkHosts(list string) error {
	if _, err := hostlist.Count(list, models.MaxNodes); err != nil {
		return errors.New("is not a host list, or has too many names: write it like n[01-04],login")
	}
	return nil
}

// valueColumn reads a cell unless it is one of the ways to write nothing, and writes any value but zero.
func valueColumn[T comparable](name string, find func(*table.Table, string) table.Column, field *T, read func(*table.Table, table.Column) T, text func(T) string) column {
	return column{name, find, func(t *table.Table, c table.Column) {
		if t.Given(c) {
			*field = read(t, c)
		}
	}, func() string {
		if *field == *new(T) {
			return ""
		}
		return text(*field)
	}}
}

// textColumn takes any text, unless there is a check.
func textColumn(name string, field *string, check func(string) error) column {
	return column{name, (*table.Table).Column, func(t *table.Table, c table.Column) {
		switch {
		case name == "name":
			*field = t.Name(c)
		case check == nil:
			*field = t.Word(c)
		case t.Given(c):
			*field = t.Text(c)
			if err := check(*field); err != nil {
				t.Bad(c, err)
			}
		}
	}, func() string { return *field }}
}

// flagColumn sets its field for the answer word, which is yes or no.
func flagColumn(name string, field *bool, word string) column {
	return valueColumn(name, (*table.Table).Column, field, func(t *table.Table, c table.Column) bool {
		switch strings.ToLower(t.Text(c)) {
		case "yes", "y", "true", "t", "1", "1.0", "1,0", "ja", "wahr", "oui", "vrai", "verdadero":
			return word == "yes"
		case "no", "n", "false", "f", "0", "0.0", "0,0", "nein", "falsch", "non", "faux", "falso":
			return word == "no"
		}
		t.Bad(c, errors.New("is neither yes nor no"))
		return false
	}, func(bool) string { return word })
}

func countColumn[N int | int64](name string, field *N, least, most N) column {
	return valueColumn(name, (*table.Table).Column, field, func(t *table.Table, c table.Column) N {
		if n, err := strconv.ParseInt(strings.TrimSuffix(t.Text(c), ".0"), 10, 64); err == nil && N(n) >= least && N(n) <= most {
			return N(n)
		}
		return N(t.Count(c, int(most)))
	}, func(n N) string { return strconv.FormatInt(int64(n), 10) })
}

func amountColumn[N ~int64](name string, field *N, most N) column {
	return valueColumn(name, (*table.Table).Column, field, func(t *table.Table, c table.Column) N { return N(t.Amount(c, int64(most))) }, amountText)
}

func memoryColumn(name string, field *models.Bytes) column {
	return valueColumn(name, (*table.Table).SizeColumn, field, func(t *table.Table, c table.Column) models.Bytes {
		return models.Bytes(t.Bytes(c, int64(models.MaxMemory)))
	}, memoryText)
}

func durationColumn(name string, field *time.Duration) column {
	return valueColumn(name, (*table.Table).TimeColumn, field, (*table.Table).Duration, secondsText)
}

func timeColumn(name string, field *models.Time, dated bool) column {
	return valueColumn(name, (*table.Table).TimeColumn, field, func(t *table.Table, c table.Column) models.Time {
		if strings.EqualFold(t.Text(c), "never") {
			return models.Never
		}
		return max(models.Time(t.Time(c)), 1) // 0 would stand for none
	}, func(t models.Time) string { return timeText(t, dated) })
}

func attemptsColumn(name string, field *[]models.Attempt) column {
	return column{name, (*table.Table).Column, func(t *table.Table, c table.Column) {
		var err error
		if t.Given(c) {
			if *field, err = parseAttempts(t.Text(c)); err != nil {
				t.Bad(c, err)
			}
		}
	}, func() string { return attemptsText(*field) }}
}
