package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dryrack.example/dryrack/cmd/internal/show"
	"dryrack.example/dryrack/internal/experiments/comparison"
	"dryrack.example/dryrack/internal/experiments/scenario"
)

// choices is a scenario's flag that may be repeated. It reads as its last value, which is valid for one scenario.
type choices []string

func (c *choices) Type() string { return "string" }

func (c *choices) String() string {
	if len(*c) == 0 {
		return ""
	}
	return (*c)[len(*c)-1]
}

func (c *choices) Set(value string) error {
	if *c = append(*c, value); value == "" {
		return errors.New("it is empty: give it a value, or leave it out")
	}
	return nil
}

// contest is what a comparison's alternatives differ in.
type contest struct {
	files                                  []string
	policies, clusters, placements, versus choices
}

func (a *app) compareCommand() *cobra.Command {
	var out decisionOutput
	var c contest
	var o comparison.Options
	command := &cobra.Command{
		Use:   "compare [SCENARIO.yaml...]",
		Short: "Compare policies, clusters or settings, with margins of error",
		Long: `Run several alternatives on the same jobs and seeds, and set each against the first, with paired 95% intervals.
The alternatives are all combinations of the scenario files and the repeated --cluster, --policy and
--placement, each as it is and with each --versus.`,
		Example: `  dryrack compare --policy fcfs --policy easy --days 2 --seeds 5
  dryrack compare --trace jobs.csv --policy easy --cluster 48x8 --cluster 56x8 --seeds 3 --table markdown
  dryrack compare --cluster examples/lab --trace examples/lab/sacct.txt --versus set.PriorityWeightAge=0 --seeds 3 --out out/age`,
		PreRunE: func(command *cobra.Command, args []string) error {
			if c.files = args; command.Flags().Changed("seeds") && o.Seeds < 1 {
				return fmt.Errorf("--seeds %d would run nothing: it is how many to run", o.Seeds)
			}
			if max(len(args), len(c.policies), len(c.clusters), len(c.placements), len(c.versus)+1) < 2 {
				return errors.New("there is nothing to compare: repeat --policy, --cluster or --placement, name two scenario files, or pass --versus")
			}
			return out.check()
		},
	}
	flags := command.Flags()
	flags.Var(&c.policies, "policy", "a `POLICY` to compare, as NAME or NAME:key=value,... (repeatable)")
	flags.Var(&c.clusters, "cluster", "a `CLUSTER` to compare (repeatable)")
	flags.Var(&c.placements, "placement", "a `PLACEMENT` to compare (repeatable)")
	flags.Var(&c.versus, "versus", "compare with a `CHANGE` such as time_limits=exact, set.bf_window=4320 or nodes=20 (repeatable)")
	flags.IntVar(&o.Seeds, "seeds", 0, "run `N` seeds (default: 10)")
	flags.StringVar(&o.Resample, "resample", "auto", "redraw a trace by user and `PERIOD`: week, day, none, or auto for the longest of which it has three")
	out.addFlags(command, "comparison.json")
	a.takeBase(command, []string{"policy", "cluster", "placement"}, func(ctx context.Context, s scenario.Scenario) error {
		alternatives, err := c.alternatives(command, s)
		if err != nil {
			return err
		}
		var bar lateBar
		o.Folder, o.Command, o.Progress = out.folder, typedCommand(), bar.set
		found, err := comparison.Run(ctx, alternatives, a.policies, o)
		if bar.stop(); err != nil {
			return err
		}
		return out.print(a, found, found.Caveats, func(style string) string { return show.Comparison(found, style) })
	})
	command.Args = cobra.ArbitraryArgs
	return command
}

// alternatives returns every combination, named by what sets it apart.
func (c *contest) alternatives(command *cobra.Command, s scenario.Scenario) ([]comparison.Alternative, error) {
	type changer func(s *scenario.Scenario, value string) error
	list := []comparison.Alternative{{Scenario: s}}
	for _, kind := range []struct {
		values []string
		change changer
	}{
		{c.files, func(s *scenario.Scenario, path string) (err error) {
			allowed, balancers := s.AllowExec, s.Balancers
			*s, err = overridden(path, command.Flags())
			s.AllowExec, s.Balancers = allowed, balancers
			return err
		}},
		{c.clusters, func(s *scenario.Scenario, v string) error { s.Cluster, s.ClusterYAML = v, ""; return nil }},
		{c.policies, func(s *scenario.Scenario, v string) error { s.Policy = v; return nil }},
		{c.placements, func(s *scenario.Scenario, v string) error { s.Placement = v; return nil }},
		{append([]string{""}, c.versus...), versus},
	} {
		if len(kind.values) == 0 {
			continue
		}
		var more []comparison.Alternative
		for _, from := range list {
			for _, value := range kind.values {
				to := from
				if err := kind.change(&to.Scenario, value); err != nil {
					return nil, err
				}
				if len(kind.values) > 1 {
					to.Name = strings.TrimSpace(to.Name + " " + value)
				}
				more = append(more, to)
			}
		}
		list = more
	}
	for i := range list {
		if list[i].Name == "" {
			list[i].Name = "as given"
		}
		if slices.ContainsFunc(list[:i], func(a comparison.Alternative) bool { return a.Name == list[i].Name }) {
			list[i].Name += fmt.Sprintf(" (%d)", i+1)
		}
	}
	return list, nil
}

func versus(s *scenario.Scenario, change string) error {
	if change == "" {
		return nil
	}
	changed, err := s.With(change)
	if err != nil {
		return fmt.Errorf("--versus %s", strings.Replace(err.Error(), change+":1:", change+":", 1))
	}
	// A command can change only as a whole, so a changed one was typed here and did not come from a file.
	changed.AllowExec = changed.AllowExec || changed.Policy != s.Policy && strings.Contains(change, "exec:")
	*s = changed
	return nil
}
