// Package findings holds what each command but run finds, as it is printed and stored. The JSON keys are a promise.
package findings

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/version"
)

// Provenance says what made some results. It begins comparison.json, sweep.json and plan.json, and is all of provenance.json.
type Provenance struct {
	FormatVersion int    `json:"format_version"`
	Program       string `json:"program"`
	Version       string `json:"version"`
	// Command is a shell's line that gives the same results again, from the folder in which it was typed.
	Command string  `json:"command"`
	Inputs  []Input `json:"inputs"`
}

// NewProvenance begins the record of what that command made.
func NewProvenance(command string) Provenance {
	return Provenance{FormatVersion: version.Format, Program: version.Program, Version: version.String(), Command: command, Inputs: []Input{}}
}

// Input is a file that was read.
type Input struct {
	Role   string `json:"role"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Caveats are what a reader must know beside a decision's figures.
type Caveats struct {
	// Warnings belong next to the figures. Notes say what was skipped or ignored in the inputs.
	Warnings    []string `json:"warnings"`
	Notes       []string `json:"notes"`
	Assumptions []string `json:"assumptions"`
}

// Estimate is a figure with its 95% interval. Low and High are not known if there was only one run.
type Estimate struct {
	Mean results.Figure `json:"mean"`
	Low  results.Figure `json:"low"`
	High results.Figure `json:"high"`
}

// The verdicts of a Change. A figure that is neither good nor bad is Higher or Lower.
const (
	Better  = "better"
	Worse   = "worse"
	Higher  = "higher"
	Lower   = "lower"
	Unclear = "no clear difference"
	// Same says that no run differed at all.
	Same = "the same"
)

// Change sets a figure against the baseline's, run by run.
type Change struct {
	// Difference is in the figure's unit. Relative is a share of the baseline's: -0.25 is a quarter less.
	Difference Estimate `json:"difference"`
	Relative   Estimate `json:"relative"`
	// Of Pairs runs, the figure was below the baseline's in Lower, and above it in Higher.
	Pairs   int    `json:"pairs"`
	Lower   int    `json:"lower_in"`
	Higher  int    `json:"higher_in"`
	Verdict string `json:"verdict"`
}

// Comparison is the content of comparison.json, which compare writes into --out.
type Comparison struct {
	Provenance
	// Workload and Method say in words what was replayed, and what the intervals cover.
	Workload string `json:"workload"`
	Method   string `json:"method"`
	// The seeds are Seeds in a row from Seed.
	Seed  uint64 `json:"seed"`
	Seeds int    `json:"seeds"`
	// Resampled is "week" or "day" if the trace was. Each Mean is then of the trace as recorded.
	Resampled string `json:"resampled,omitempty"`
	// Policies are the alternatives, whatever they differ in. The first is the baseline.
	Policies []Alternative `json:"policies"`
	// Findings has a sentence for each of the others.
	Findings []string `json:"findings"`
	Caveats
}

// Alternative is one of the things compared.
type Alternative struct {
	// Name is what sets it apart from the others.
	Name    string `json:"name"`
	Policy  string `json:"policy"`
	Cluster string `json:"cluster"`
	Oracle  bool   `json:"oracle"`
	// Metrics go by the keys of summary.json. In JSON they stand beside the other keys.
	Metrics map[string]Estimate `json:"-"`
	// Changes go by the same keys. They and Groups are empty for the baseline.
	Changes map[string]Change `json:"changes,omitempty"`
	Groups  []GroupChange     `json:"groups,omitempty"`
}

// GroupChange is what an alternative does to some jobs' mean wait.
// Its intervals are widened so as to hold for all groups of one kind together.
type GroupChange struct {
	// By is "size", "user" or "account". Sizes are in rising order, and the others by name.
	By       string         `json:"by"`
	Name     string         `json:"name"`
	Jobs     results.Figure `json:"jobs"`
	Baseline results.Figure `json:"baseline_mean_wait_s"`
	MeanWait results.Figure `json:"mean_wait_s"`
	Change
}

// plainAlternative has no methods, so the two below do not call themselves.
type plainAlternative Alternative

// MarshalJSON puts the metrics beside the other keys.
func (a Alternative) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(plainAlternative(a))
	if err != nil || len(a.Metrics) == 0 {
		return text, err
	}
	metrics, err := json.Marshal(a.Metrics)
	if err != nil {
		return nil, err
	}
	return slices.Concat(text[:len(text)-1], []byte(","), metrics[1:]), nil
}

// UnmarshalJSON undoes MarshalJSON.
func (a *Alternative) UnmarshalJSON(text []byte) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(text, &keys); err != nil {
		return err
	}
	maps.DeleteFunc(keys, func(key string, value json.RawMessage) bool {
		return key == "changes" || !bytes.HasPrefix(value, []byte("{"))
	})
	a.Metrics = map[string]Estimate{}
	for key, value := range keys {
		var e Estimate
		if err := json.Unmarshal(value, &e); err != nil {
			return err
		}
		a.Metrics[key] = e
	}
	return json.Unmarshal(text, (*plainAlternative)(a))
}
