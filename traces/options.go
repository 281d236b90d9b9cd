package traces

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/native"
)

// Options settle what a file does not say, and which of its jobs are wanted. The zero value suits most files.
type Options struct {
	// Format is one of Formats. Empty detects it.
	Format string `json:"format,omitempty"`
	// Map reads any table as a native one, as in "submit=queued,duration_min=runtime,gpus=ngpu".
	Map string `json:"map,omitempty"`
	// Timezone, such as "Europe/Stockholm", is that of dates without one. Empty is UTC.
	Timezone string `json:"timezone,omitempty"`
	// DateOrder is "dmy", "mdy" or, for a year of two digits, "ymd".
	DateOrder string `json:"date_order,omitempty"`
	// Decimal is "point" or "comma".
	Decimal string `json:"decimal,omitempty"`
	// TimeUnit, such as "ms", is that of bare numbers whose header gives none.
	TimeUnit string `json:"time_unit,omitempty"`
	// GPUUnit is "whole", "percent" or "milli".
	GPUUnit string `json:"gpu_unit,omitempty"`
	// DurationFrom is "start" or "submit": when the durations of an Acme trace without dates begin.
	DurationFrom string `json:"duration_from,omitempty"`
	// SWFSize is "allocated" (the default) or "requested".
	SWFSize string `json:"swf_size,omitempty"`
	// CPUJobs is "skip" (the default) or "keep", for the jobs without GPUs of Helios, Acme and Alibaba.
	CPUJobs string `json:"cpu_jobs,omitempty"`
	// JobTable is the path of Alibaba's pai_job_table, which gives the tasks their users and submit times.
	JobTable string `json:"job_table,omitempty"`

	// Window, such as "2024-03-01..2024-03-08" or "+1d..", keeps the jobs submitted from its first time and before its second.
	Window string `json:"window,omitempty"`
	// Filter, such as "gpus>=8,user=ann|bob", keeps the jobs that meet all its conditions.
	Filter string `json:"filter,omitempty"`
	// LoadScale, such as "1.5" or "1/0.6", makes the jobs arrive that many times as fast.
	LoadScale string `json:"load_scale,omitempty"`
}

// Check returns an error if an option has a value that is not among its choices.
func (o Options) Check() error {
	_, err := o.apply(&format.Reading{})
	return err
}

// plan is what the options say beyond a Reading.
type plan struct {
	format  string
	mapping native.Mapping
	window  window
	filter  filter
	scale   scale
}

func (o Options) apply(r *format.Reading) (p plan, err error) {
	choose := func(kind, value string, choices ...string) int {
		for i, choice := range choices {
			if strings.EqualFold(value, choice) {
				return i + 1
			}
		}
		if value != "" && err == nil {
			err = suggest.Unknown(kind, value, choices)
		}
		return 0
	}
	if o.Timezone != "" {
		r.Style.Dates.Zone, err = time.LoadLocation(o.Timezone)
		if err != nil || o.Timezone == "Local" { // the same scenario must give the same result anywhere
			err = fmt.Errorf("unknown time zone %q: write a name such as UTC, Europe/Stockholm or America/Los_Angeles", o.Timezone)
		}
	}
	p.format = familyOf(o.Format)
	choose("format", p.format, Formats()...)
	choose("date order", o.DateOrder, "dmy", "mdy", "ymd")
	r.Style.Dates.Order = dates.OrderNamed(o.DateOrder)
	r.Style.Decimal = [...]byte{0, '.', ','}[choose("decimal mark", o.Decimal, "point", "comma")]
	if r.Style.TimeUnit = quantity.TimeUnit(strings.ToLower(o.TimeUnit)); r.Style.TimeUnit == 0 {
		choose("time unit", o.TimeUnit, "ns", "us", "ms", "s", "min", "h", "d")
		if strings.EqualFold(o.Format, "tiresias-csv-ms") {
			r.Style.TimeUnit = time.Millisecond
		}
	}
	r.GPUUnit = [...]int64{0, 1000, 10, 1}[choose("GPU unit", o.GPUUnit, "whole", "percent", "milli")]
	r.DurationFrom = [...]string{"", "start", "submit"}[choose("beginning of a duration", o.DurationFrom, "start", "submit")]
	r.Requested = choose("SWF size", o.SWFSize, "allocated", "requested") == 2
	r.CPUJobs = choose("choice for CPU jobs", o.CPUJobs, "skip", "keep") == 2
	if err == nil && o.Map != "" {
		if p.mapping, err = native.ParseMapping(o.Map); err == nil && p.format != "" && p.format != "native" {
			err = fmt.Errorf("--map reads a table as a native one, and --format names %s: leave out one", o.Format)
		}
	}
	if err == nil {
		p.window, err = parseWindow(o.Window, r.Style.Dates)
	}
	if err == nil {
		p.filter, err = parseFilter(o.Filter)
	}
	if err == nil {
		p.scale, err = parseScale(o.LoadScale)
	}
	r.WantsStates = p.filter.tests("state")
	return p, err
}

// noteUnheeded reports the options that meant nothing to the trace.
func (o Options) noteUnheeded(r *format.Reading) {
	if o.Timezone != "" && !r.Dated {
		r.Notef("The time zone is ignored: the trace has no dates.")
	}
	if o.SWFSize != "" && r.Format != "swf" {
		r.Notef("The SWF size is ignored: the trace is not SWF.")
	}
	for _, option := range [][2]string{
		{"time-unit", o.TimeUnit}, {"gpu-unit", o.GPUUnit}, {"duration-from", o.DurationFrom}, {"cpu-jobs", o.CPUJobs}, {"job-table", o.JobTable},
	} {
		if option[1] != "" && !slices.Contains(r.Heeded, option[0]) {
			r.Notef("--%s is ignored: the format %s has no use for it.", option[0], r.Format)
		}
	}
}
