// Package effects joins the hardware model to a run. It turns each job's model or task into the legs that
// the engine plays, draws failures, and adds up where the GPUs' time went.
package effects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/device"
)

// Set is a choice of effects.
type Set uint8

// The effects.
const (
	Network Set = 1 << iota
	Storage
	Launch
	Sharing
	Failures

	All = Network | Storage | Launch | Sharing | Failures
)

func allNames() []string { return []string{"network", "storage", "launch", "sharing", "failures"} }

// ParseSet reads none, all or a list of effects.
func ParseSet(text string) (set Set, err error) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })
	for _, word := range words {
		switch at := slices.Index(allNames(), word); {
		case at >= 0:
			set |= 1 << at
		case word == "all":
			set = All
		case word != "none":
			return 0, suggest.Unknown("effect", word, append(allNames(), "all", "none"))
		case len(words) > 1:
			return 0, fmt.Errorf("effects %q: none cannot stand with others", text)
		}
	}
	if len(words) == 0 {
		return 0, fmt.Errorf("effects %q names none: write none, all, or some of %s", text, strings.Join(allNames(), ", "))
	}
	return set, nil
}

// Has reports whether any of those is in s.
func (s Set) Has(those Set) bool { return s&those != 0 }

// Names lists the effects in s.
func (s Set) Names() []string {
	names := []string{}
	for i, name := range allNames() {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// Settings are a scenario's, checked. Nothing changes them once a run has begun, so runs may share them.
type Settings struct {
	Cluster *models.Cluster
	Machine *perf.Machine
	Catalog perf.Catalog
	// RecordedOn and Then, if set, are the cluster on which the jobs with a model took their recorded times.
	RecordedOn *models.Cluster
	Then       *perf.Machine
	// Modelled is what acts on jobs with a model or a data set, and Plain on the others.
	Modelled, Plain Set
	// Job holds the launch mode, and how jobs with a model read and synchronise.
	Job                     perf.Job
	Checkpoint, RestartCost time.Duration
	Failures                FailureRates
	Faults                  []Fault
	// Balancer is nil if iterative jobs run as recorded. Reference is the one that their recorded times are taken to have had.
	Balancer, Reference func() device.Balancer
	BalancerName        string
	// Profiles, if set, makes the pacer for the models that IsProfile knows.
	Profiles  func() sim.Pacer
	IsProfile func(model string) bool
	// First is the first submission, and From is when the figures begin.
	First, From models.Time

	// fits remembers GPUTypesFor.
	fits sync.Map
}

func (s *Settings) on(j *models.Job) Set {
	if t := j.Training; t != nil && (t.Model != "" || t.Input > 0) {
		return s.Modelled
	}
	return s.Plain
}

// options reads key=value,... and calls the function of each key.
func options(what, text string, keys []string, set func(key, value string) error) error {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(item, "=")
		key, value = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_"), strings.TrimSpace(value)
		switch {
		case key == "" && value == "" || key == "default" && value == "":
			continue
		case !slices.Contains(keys, key):
			return fmt.Errorf("%w, each written as key=value", suggest.Unknown(what+" key", key, keys))
		case seen[key]:
			return fmt.Errorf("%s: %s is given twice: keep one", what, key)
		}
		seen[key] = true
		if err := set(key, value); err != nil {
			return fmt.Errorf("%s: %s %q %w", what, key, value, err)
		}
	}
	return nil
}

// crowding is fitted to Gavel's pairs of jobs on one GPU: together they reach 1.05, 1.13 and 1.37 times the speed
// of one. A later GPU is assumed to be like the V100.
func crowding(gpu *models.GPUType) float64 {
	together := 1.37
	if gpu.Tensor == 0 {
		together = cmp.Or(map[string]float64{"k80": 1.05}[gpu.Name], 1.13)
	}
	return 2/together - 1
}
