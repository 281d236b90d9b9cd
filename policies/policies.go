// Package policies is the table of policy and placement names.
package policies

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/helios"
	"dryrack.example/dryrack/policies/internal/param"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/policies/slurm"
	"dryrack.example/dryrack/sim"
)

// Entry makes a policy known by a name.
type Entry struct {
	Name    string
	Summary string
	// Keys are the parameters that the policy takes; others are refused. With AnyKeys, New checks them itself.
	Keys    []string
	AnyKeys bool
	// New returns a policy for one run.
	New func(parameters map[string]string) (sim.Policy, error)
	// IfSlow is advice to show when a run takes long.
	IfSlow string
	// OwnPlacement says that the policy chooses nodes itself.
	OwnPlacement bool
	// WholeNodes says that the policy reserves whole nodes, so a pool of processors must be cut into nodes.
	WholeNodes bool
	// IgnoresLimits says that the policy does not plan with time limits.
	IgnoresLimits bool
	// Forgets says that the policy never looks at a job after the call in which it has ended. A run then reuses its memory, and is about a tenth faster.
	Forgets bool
	// Timeout is as for sim.Config. cli.WithPolicy sets it, unless it is set already.
	Timeout time.Duration
	// RunsCommand says that all after the colon is a command line, which New gets as the parameter "command".
	RunsCommand bool
	// RestartCost is what a preemption or a resize costs, unless the scenario says otherwise.
	RestartCost time.Duration
}

// Reporter is a policy with something to say in the summary once its run has ended, such as a fallback that it used.
type Reporter interface {
	Report() []string
}

// Reviewer is a policy that reads the cluster's Site. It checks that before a run, and may have something to say in the summary.
type Reviewer interface {
	Review(cluster *models.Cluster) (notes []string, err error)
}

// Builtin returns dryrack's own policies, the default first.
func Builtin() []Entry {
	return slices.Concat([]Entry{
		{
			Name: "slurm", Summary: "Slurm's main scheduler, backfill, priorities, limits and preemption",
			AnyKeys: true, OwnPlacement: true, WholeNodes: true,
			New: func(parameters map[string]string) (sim.Policy, error) { return slurm.New(parameters) },
		},
		{
			Name: "fcfs", Forgets: true, Summary: "first come, first served; a blocked job blocks all behind it", IgnoresLimits: true,
			Keys: []string{"queues"}, New: newFCFS,
		},
		{
			Name: "easy", Forgets: true, Summary: "backfill that never delays the first waiting job",
			New: func(map[string]string) (sim.Policy, error) { return &classic.EASY{}, nil },
		},
		{
			Name: "conservative", Forgets: true, Summary: "backfill that never delays any earlier job",
			Keys: []string{"depth"}, New: newConservative,
			IfSlow: "conservative backfill replans every waiting job at each end; conservative:depth=100 bounds that",
		},
	}, hardwareAware(), research(), external())
}

func newFCFS(parameters map[string]string) (sim.Policy, error) {
	r := param.Reader{Policy: "fcfs", Values: parameters}
	if r.Choice("queues", "one", "partition") == "partition" {
		return helios.FIFO(), nil
	}
	return classic.FCFS{}, r.Err
}

func newConservative(parameters map[string]string) (sim.Policy, error) {
	value, given := parameters["depth"]
	if !given {
		return &classic.Conservative{}, nil
	}
	depth, err := quantity.Count(value, 1, math.MaxInt32)
	if err != nil {
		return nil, fmt.Errorf("conservative parameter depth: %q %w", value, err)
	}
	return &classic.Conservative{Depth: int(depth)}, nil
}

// New makes the policy that spec names, as NAME or NAME:key=value,... from the table.
func New(spec string, table []Entry) (sim.Policy, Entry, error) {
	name, list, _ := strings.Cut(spec, ":")
	var names []string
	for _, entry := range table {
		if !strings.EqualFold(entry.Name, strings.TrimSpace(name)) {
			names = append(names, entry.Name)
			continue
		}
		parameters, err := entry.parse(list)
		if err != nil {
			return nil, entry, err
		}
		policy, err := entry.New(parameters)
		return policy, entry, err
	}
	return nil, Entry{}, unknown("policy", name, names)
}

// unknown is suggest.Unknown, but knows what the papers, or other flags, mean by some names.
func unknown(what, name string, choices []string) error {
	const placement, balancer, restart = "--placement ", "--balancer ", "--restart-cost DURATION"
	key := strings.ToLower(strings.TrimSpace(name))
	meant := map[string]string{
		"policy fifo": "--policy fcfs", "policy backfill": "--policy easy or conservative", "policy srtf": "--policy srsf:by=time",
		"policy las": "--policy tiresias", "policy dlas": "--policy tiresias", "policy 2d-las": "--policy tiresias",
		"policy fgd": placement + key, "policy topology": placement + key, "policy even": balancer + key, "policy gpu-state": balancer + key,
		"placement pack": placement + "consolidate", "placement best-fit": placement + "consolidate", "placement locality": "--policy locality",
		"tiresias parameter knob": "promote", "gittins parameter knob": "promote",
		"tiresias parameter queues": "thresholds, one fewer than the queues", "gittins parameter queues": "thresholds, one fewer than the queues",
		"locality parameter reorder": balancer + "locality:reorder=false",
	}[what+" "+key]
	if strings.HasSuffix(what, " parameter") && strings.HasPrefix(key, "restart") {
		meant = restart
	}
	if meant == "" {
		return suggest.Unknown(what, name, choices)
	}
	return fmt.Errorf("unknown %s %q: for that, write %s", what, name, meant)
}

func (e *Entry) parse(list string) (map[string]string, error) {
	if e.RunsCommand {
		return map[string]string{"command": list}, nil
	}
	parameters, last := map[string]string{}, ""
	for item := range strings.SplitSeq(list, ",") {
		key, value, paired := strings.Cut(item, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		sameKey := func(k string) bool { return strings.EqualFold(k, key) }
		if at := slices.IndexFunc(e.Keys, sameKey); at >= 0 && !slices.Contains(e.Keys, key) {
			key = e.Keys[at]
		}
		switch {
		case key == "" && value == "":
			continue
		case !paired && !e.AnyKeys && last != "" && key[0] >= '0' && key[0] <= '9': // a list, as in thresholds=3250,7200
			parameters[last] += "," + key
			continue
		case !e.AnyKeys && !slices.Contains(e.Keys, key):
			return nil, unknown(e.Name+" parameter", key, e.Keys)
		case slices.ContainsFunc(slices.Collect(maps.Keys(parameters)), sameKey):
			return nil, fmt.Errorf("%s parameter %q is given twice: keep one", e.Name, key)
		}
		parameters[key], last = value, key
	}
	return parameters, nil
}

func placements() []namedPlacement {
	return append([]namedPlacement{
		{"consolidate", func() sim.Placement { return place.Consolidate{} }},
		{"first-fit", func() sim.Placement { return place.FirstFit{} }},
		{"spread", func() sim.Placement { return place.Spread{} }},
		{"fgd", func() sim.Placement { return &place.FGD{} }},
	}, hardwarePlacements()...)
}

// Placements returns the names of the placements, the default first.
func Placements() (names []string) {
	for _, p := range placements() {
		names = append(names, p.name)
	}
	return names
}

// NewPlacement returns the placement with that name, for one run.
func NewPlacement(name string) (sim.Placement, error) {
	for _, p := range placements() {
		if strings.EqualFold(p.name, name) {
			return p.create(), nil
		}
	}
	return nil, unknown("placement", name, Placements())
}
