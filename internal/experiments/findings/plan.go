package findings

import "dryrack.example/dryrack/experiments/results"

// The questions that a Plan answers.
const (
	// PlanNodes is the fewest nodes that meet the targets.
	PlanNodes = "nodes"
	// PlanLoad is the most load at which today's cluster does.
	PlanLoad = "load"
	// PlanHardware is a choice among priced node types, networks and storage.
	PlanHardware = "hardware"
	// PlanSettings is a choice among the scheduler's settings.
	PlanSettings = "settings"
)

// Plan is the content of plan.json, which plan writes into --out.
type Plan struct {
	Provenance
	Question string `json:"question"`
	Workload string `json:"workload"`
	Policy   string `json:"policy"`
	Oracle   bool   `json:"oracle"`
	// Targets are never empty. The first is the figure to draw.
	Targets []Target `json:"targets"`
	// Answer is the decision in words, and Bottleneck what holds the jobs back.
	Answer     string `json:"answer"`
	Bottleneck string `json:"bottleneck"`
	// Met says that Trials[Chosen] meets the targets. If it does not, it is the best that was reached.
	Met    bool `json:"met"`
	Chosen int  `json:"chosen"`
	// Nodes and Load are the chosen trial's, and NodesToday the scenario's own.
	Nodes      int            `json:"nodes"`
	Load       results.Figure `json:"load"`
	NodesToday int            `json:"nodes_today"`
	// Lines say what to change in slurm.conf.
	Lines []string `json:"lines"`
	// Replay is a command that runs the chosen trial.
	Replay string `json:"replay"`
	// Trials are all that were tried: by rising nodes, load or cost, or for settings today's first and then the best.
	Trials  []Trial `json:"trials"`
	Seeds   int     `json:"seeds"`
	Replays int     `json:"replays"`
	// Currency and Budget are for PlanHardware. A budget of 0 is none.
	Currency string         `json:"currency,omitempty"`
	Budget   results.Figure `json:"budget,omitempty"`
	// Confirmation is for PlanSettings, if the search found something better than today's.
	Confirmation *Confirmation `json:"confirmation,omitempty"`
	// Files holds the SHA-256 of each other file in the folder.
	Files map[string]string `json:"files,omitempty"`
	Caveats
}

// Target is a bound on one figure.
type Target struct {
	// Text is as it was typed. Metric is a key of summary.json, and Class says of which jobs, if not of all.
	Text   string `json:"text"`
	Metric string `json:"metric"`
	Class  string `json:"class,omitempty"`
	// Bound is not known where the figure is only to be as good as can be.
	Bound   results.Figure `json:"bound"`
	AtLeast bool           `json:"at_least"`
}

// Trial is one cluster, load or setting that a plan replayed.
type Trial struct {
	// Name is that of the hardware or the settings, if there was a choice.
	Name  string `json:"name,omitempty"`
	Nodes int    `json:"nodes"`
	// Load is a multiple of the scenario's own.
	Load results.Figure `json:"load"`
	// Values has each target's figure: with several seeds, the worst. Estimates has its mean over the seeds.
	Values    []results.Figure `json:"values"`
	Estimates []Estimate       `json:"estimates"`
	Met       bool             `json:"met"`
	// Miss says why not, if it is not for the Values: jobs were lost, or it is over the budget.
	Miss       string `json:"miss,omitempty"`
	Overloaded bool   `json:"overloaded"`
	// Utilization is that of the GPUs, or of the CPUs if there are none, while jobs arrive.
	Utilization results.Figure `json:"utilization"`
	Energy      results.Figure `json:"energy_kwh"`
	// Cost is for PlanHardware.
	Cost *Cost `json:"cost,omitempty"`
}

// Cost is what a trial's hardware costs, at the user's prices.
type Cost struct {
	Purchase    results.Figure `json:"purchase"`
	Electricity results.Figure `json:"electricity"`
	Total       results.Figure `json:"total"`
	// OnFront says that no other trial is both as cheap and as good in the first target's figure.
	OnFront bool `json:"on_front"`
}

// Confirmation sets the best settings against today's, on jobs that the search did not see.
type Confirmation struct {
	// Searched and HeldOut say which parts of the trace those are, and Method what the intervals cover.
	Searched string `json:"searched"`
	HeldOut  string `json:"held_out"`
	Method   string `json:"method"`
	// Today, Best and Changes have an entry for each target.
	Today     []Estimate `json:"today"`
	Best      []Estimate `json:"best"`
	Changes   []Change   `json:"changes"`
	Confirmed bool       `json:"confirmed"`
}
