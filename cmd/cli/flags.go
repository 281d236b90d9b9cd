package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"dryrack.example/dryrack/experiments"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/limits"
)

// The flags below write straight into a scenario, so that parsing them again over one from a file overrides it.

func addTraceFlags(flags *pflag.FlagSet, o *traces.Options) {
	flags.StringVar(&o.Format, "format", o.Format, "the trace's `FORMAT`: "+strings.Join(traces.Formats(), ", ")+" (default: detected)")
	flags.StringVar(&o.Timezone, "timezone", o.Timezone, "the `ZONE` of dates without one, such as Europe/Stockholm (default: UTC)")
	flags.StringVar(&o.DateOrder, "date-order", o.DateOrder, "the `ORDER` in dates like 03/04/2024: dmy or mdy")
	flags.StringVar(&o.Decimal, "decimal", o.Decimal, "the decimal `MARK` in numbers like 1.234: point or comma")
	flags.StringVar(&o.SWFSize, "swf-size", o.SWFSize, "which `FIELD` sizes an SWF job: allocated (default) or requested")
}

func addWorkloadFlags(flags *pflag.FlagSet, s *experiments.Scenario) {
	g := &s.Generate
	flags.StringVar(&s.Cluster, "cluster", s.Cluster, "the `CLUSTER`: cnic-p100 (default), NODESxGPUS such as 135x8, cpus:N, a YAML file, a slurm.conf, or from-trace")
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "the seed `N` of every random draw")
	flags.StringVar(&s.TimeLimits, "time-limits", s.TimeLimits,
		"the `MODEL` for jobs without a time limit: "+limits.Default+"[:F] (default), uniform[:F], factor[:F], exact, none, partition")
	flags.IntVar(&g.Jobs, "jobs", g.Jobs, "generate `N` jobs (default: as many as fill --days)")
	flags.Float64Var(&g.Days, "days", g.Days, "generate jobs for `N` days (default: 7); with --jobs too, run times are scaled to fit")
	flags.Float64Var(&g.Load, "load", g.Load, "generate jobs at load `L`, where 1 is all the cluster can do (default: 0.9)")
	flags.IntVar(&g.Users, "users", g.Users, "generate jobs of `N` users (default: 40)")
	addWorkFlags(flags, &s.Effects)
}

func generatorFlags() []string { return []string{"jobs", "days", "load", "users"} }

// checkGiven refuses a flag whose value would silently stand for its default, as that of an unset shell variable does.
func checkGiven(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if value := f.Value.String(); value == "" {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		}
	})
	for _, name := range generatorFlags() {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "0" {
			err = fmt.Errorf("--%s 0 would generate nothing: it must be above 0", name)
		}
	}
	return err
}
