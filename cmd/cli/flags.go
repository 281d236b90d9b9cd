package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/traces/limits"
	"dryrack.example/dryrack/traces"
)

// The flags below write straight into a scenario, so that parsing them again over one from a file overrides it.

func addTraceFlags(flags *pflag.FlagSet, o *traces.Options) {
	flags.StringVar(&o.Format, "format", o.Format, "the trace's `FORMAT`: "+strings.Join(traces.Formats(), ", ")+" (default: detected)")
	flags.Var(&commaList{to: &o.Map}, "map", "read any table by `PAIRS` like submit=queued,duration_min=runtime,gpus=ngpu")
	flags.StringVar(&o.Timezone, "timezone", o.Timezone, "the `ZONE` of dates without one, such as Europe/Stockholm (default: UTC)")
	flags.StringVar(&o.DateOrder, "date-order", o.DateOrder, "the `ORDER` in dates like 03/04/2024: dmy, mdy or ymd")
	flags.StringVar(&o.Decimal, "decimal", o.Decimal, "the decimal `MARK` in numbers like 1.234: point or comma")
	flags.StringVar(&o.SWFSize, "swf-size", o.SWFSize, "which `FIELD` sizes an SWF job: allocated (default) or requested")
	flags.StringVar(&o.TimeUnit, "time-unit", o.TimeUnit, "the `UNIT` of the trace's bare times, such as ms or min (default: s, or as announced)")
	flags.StringVar(&o.GPUUnit, "gpu-unit", o.GPUUnit, "the `UNIT` of the trace's GPUs: whole, percent or milli (default: whole, or as announced)")
	flags.StringVar(&o.DurationFrom, "duration-from", o.DurationFrom, "the `MOMENT` from which Acme's durations count: start or submit (default: as announced)")
	flags.StringVar(&o.CPUJobs, "cpu-jobs", o.CPUJobs, "the `CHOICE` for jobs without GPUs in Helios, Acme and Alibaba: skip (default) or keep")
	flags.StringVar(&o.JobTable, "job-table", o.JobTable, "take the users and submit times of Alibaba's tasks from the pai_job_table `FILE`")
	flags.StringVar(&o.Window, "window", o.Window, "keep the jobs submitted in `FROM..UNTIL`, such as 2024-03-01..2024-03-08 or +7d..+14d")
	flags.Var(&commaList{to: &o.Filter}, "filter", "keep the jobs that meet `CONDITIONS` like 'gpus>=8,user=ann|bob' (repeatable)")
	flags.StringVar(&o.LoadScale, "load-scale", o.LoadScale, "make the trace's jobs arrive `F` times as fast")
}

// commaList is a flag whose values add up, and together replace a file's.
type commaList struct {
	to    *string
	given bool
}

func (l *commaList) String() string { return *l.to }
func (l *commaList) Type() string   { return "string" }

func (l *commaList) Set(value string) error {
	if l.given {
		value = *l.to + "," + value
	}
	*l.to, l.given = value, true
	return nil
}

func addWorkloadFlags(flags *pflag.FlagSet, s *scenario.Scenario) {
	g := &s.Generate
	flags.StringVar(&s.Cluster, "cluster", s.Cluster, "the `CLUSTER`: cnic-p100 (default), NODESxGPUS such as 135x8, cpus:N, a YAML file, a slurm.conf, a trace's node list, or from-trace")
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "the seed `N` of every random draw")
	flags.StringVar(&s.TimeLimits, "time-limits", s.TimeLimits,
		"the `MODEL` for jobs without a time limit: "+limits.Default+"[:F] (default), uniform[:F], factor[:F], exact, none, partition")
	flags.IntVar(&g.Jobs, "jobs", g.Jobs, "generate `N` jobs (default: as many as fill --days)")
	flags.Float64Var(&g.Days, "days", g.Days, "generate jobs for `N` days (default: 7); with --jobs too, run times are scaled to fit")
	flags.Float64Var(&g.Load, "load", g.Load, "generate jobs at load `L`, or scale a trace to it; 1 is all the cluster can do (default: 0.9, or the trace's own)")
	flags.IntVar(&g.Users, "users", g.Users, "generate jobs of `N` users (default: 40)")
	flags.StringVar(&g.Like, "like", g.Like, "generate jobs like those of the `TRACE`; the days and the load default to its own")
	addWorkFlags(flags, &s.Effects)
}

// generatorFlags are those that make no sense beside a trace.
func generatorFlags() []string { return []string{"jobs", "days", "users", "like"} }

// checkGiven refuses a flag whose value would silently stand for its default, as that of an unset shell variable does.
func checkGiven(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if value := f.Value.String(); value == "" {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		}
	})
	for _, name := range []string{"jobs", "days", "load", "users"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "0" {
			err = fmt.Errorf("--%s 0 would generate nothing: it must be above 0", name)
		}
	}
	return err
}

// shortTime reads a flag's duration, which must be above zero. A flag that is not set gives zero.
func shortTime(flag, value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	d, err := quantity.Duration(value, time.Second)
	if err != nil {
		return 0, fmt.Errorf("--%s %q %w", flag, value, err)
	} else if d <= 0 {
		return 0, fmt.Errorf("--%s %q must be above 0, as in 10ms", flag, value)
	}
	return d, nil
}

// checkCounts refuses an empty flag, and any of the named ones that is under 1.
func checkCounts(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if n, _ := flags.GetInt(name); flags.Changed(name) && n < 1 {
			return fmt.Errorf("--%s %d must be at least 1", name, n)
		}
	}
	return checkGiven(flags)
}
