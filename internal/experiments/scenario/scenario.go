// Package scenario is what decides a run: it reads that from a file or a manifest, changes it by its keys, and reads its cluster.
package scenario

import (
	"fmt"

	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
	"dryrack.example/dryrack/traces/synth"
)

// Scenario is all that decides a run's results. An empty field takes its default,
// and each means what the flag of the same name does.
type Scenario struct {
	// Trace is a path, or "-". If it is empty, jobs are generated as Generate says.
	Trace string `json:"trace,omitempty"`
	traces.Options
	Generate synth.Options `json:"generate,omitzero"`
	Cluster  string        `json:"cluster"`
	// ClusterYAML, if set, describes the cluster, and Cluster only names it.
	ClusterYAML string `json:"cluster_yaml,omitempty"`
	Policy      string `json:"policy"`
	Placement   string `json:"placement,omitempty"`
	TimeLimits  string `json:"time_limits"`
	Record      string `json:"record"`
	Seed        uint64 `json:"seed"`

	// Set holds overrides of a slurm.conf, each like one of its lines.
	Set    []string `json:"set,omitempty"`
	Since  string   `json:"since,omitempty"`
	WarmUp string   `json:"warm_up,omitempty"`
	Holds  string   `json:"holds,omitempty"`
	// Shares, Events and Reservations are the paths of sshare's and sacctmgr's output.
	Shares       string `json:"sshare,omitempty"`
	Events       string `json:"events,omitempty"`
	Reservations string `json:"reservations,omitempty"`
	// CalendarYAML holds a scenario's own lists of outages and reservations.
	CalendarYAML string `json:"calendar_yaml,omitempty"`

	Effects

	// Quotas is a list of ACCOUNT=GPUS, and QuotaFile the path of a file of them. At most one is given.
	Quotas    string `json:"quotas,omitempty"`
	QuotaFile string `json:"quota_file,omitempty"`
	// QuotaDate picks the row of a file with one for each day.
	QuotaDate string `json:"quota_date,omitempty"`

	// AllowExec lets the policy be a command. No file can set it.
	AllowExec bool `json:"-"`

	// written says where a file gave each value, for errors that show up later.
	written  map[string]written
	from     origin
	calendar calendar
}

// Effects says what changes a job's run time. Each field means what the flag of its key does.
type Effects struct {
	On            string `json:"effects,omitempty"`
	Models        string `json:"models,omitempty"`
	ModelFile     string `json:"model_file,omitempty"`
	RecordedOn    string `json:"recorded_on,omitempty"`
	Tasks         string `json:"tasks,omitempty"`
	Balancer      string `json:"balancer,omitempty"`
	Launch        string `json:"launch,omitempty"`
	Sync          string `json:"sync,omitempty"`
	Data          string `json:"data,omitempty"`
	Checkpoint    string `json:"checkpoint,omitempty"`
	RestartCost   string `json:"restart_cost,omitempty"`
	Failures      string `json:"failures,omitempty"`
	StorageFaults string `json:"storage_faults,omitempty"`
	// Balancers is the table in which Balancer is looked up. Nil is dryrack's own.
	Balancers []policies.BalancerEntry `json:"-"`
}

// calendar is the file from which that text of outages and reservations was taken.
type calendar struct {
	text   string
	source yamlfile.Source
}

type written struct{ value, where string }

// DefaultSeed is the seed of a scenario that names none.
const DefaultSeed = 1

// Located puts the file and line before err if a file gave that value for key.
func (s *Scenario) Located(key, value string, err error) error {
	if w, ok := s.written[key]; err != nil && ok && w.value == value {
		return fmt.Errorf("%s: %w", w.where, err)
	}
	return err
}
