// Package policies is the table of the names that --policy, --placement and --balancer take.
// An Entry or a BalancerEntry adds one, through package cli or experiments.
package policies

import (
	"strings"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Entry makes a policy known by a name.
type Entry struct {
	// Name is what --policy takes, and Summary its line in dryrack run --help.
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

// New makes the policy that spec names, as NAME or NAME:key=value,... from the table, such as Builtin(). It serves one run.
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
