package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/quantity"
)

// Beyond any of these a run is aggregated, to keep its page under 10 MB and quick.
var mostJobs, mostBars, mostBytes = 150_000, 600_000, 9_000_000

// A run within these can be played step by step.
const (
	mostPlayed = 2000
	mostEvents = 100_000
)

// An aggregated run has so many cells.
const (
	heatRows  = 128
	heatSteps = 2000
)

// timeline is the node-by-time chart, as the page holds it.
type timeline struct {
	// Packed is a scene as JSON, gzip and base64.
	Packed            string
	Aggregated, Plays bool
	Notes             []string
}

// scene is all that the page's script knows of a run. web/model.js describes the fields.
type scene struct {
	From    float64                   `json:"from"`
	To      float64                   `json:"to"`
	Dated   bool                      `json:"dated"`
	Epoch   int64                     `json:"epoch"`
	Zone    string                    `json:"zone"`
	Title   string                    `json:"title"`
	Unit    string                    `json:"unit"`
	Rows    []string                  `json:"rows"`
	Tops    []int64                   `json:"tops"`
	Words   []string                  `json:"words"`
	Causes  map[string]findings.Cause `json:"causes"`
	Jobs    jobColumns                `json:"jobs"`
	Periods periodColumns             `json:"periods"`
	Bars    barColumns                `json:"bars"`
	Outages [][4]float64              `json:"outages"`
	Heat    []string                  `json:"heat"`
	Events  []event                   `json:"events"`

	words map[string]int
	// row is each node's, or -1.
	row []int
}

type jobColumns struct {
	ID     []string    `json:"id"`
	User   []int       `json:"user"`
	State  []int       `json:"state"`
	Note   []int       `json:"note"`
	Hosts  []int       `json:"hosts"`
	Submit []float64   `json:"submit"`
	Limit  []float64   `json:"limit"`
	GPUs   []float64   `json:"gpus"`
	CPUs   []float64   `json:"cpus"`
	Waits  [][]float64 `json:"waits"`
	Slowed [][]float64 `json:"slowed"`
}

type periodColumns struct {
	Job    []int     `json:"job"`
	After  []float64 `json:"after"`
	Length []float64 `json:"length"`
}

type barColumns struct {
	Period []int   `json:"period"`
	Top    []int64 `json:"top"`
	Height []int64 `json:"height"`
}

type event struct {
	At      float64 `json:"at"`
	Job     int     `json:"job"`
	Kind    string  `json:"kind"`
	Name    string  `json:"name"`
	Text    string  `json:"text"`
	Other   int     `json:"other"`
	Planned float64 `json:"planned"`
	Rows    []int   `json:"rows"`
}

// timeline returns the chart, and the place in it of each of the longest waits.
func (r *run) timeline(longest []int) (t *timeline, index map[int]int, err error) {
	t, index = &timeline{}, map[int]int{}
	if len(r.Jobs) <= mostJobs {
		t.Plays = r.Detailed && len(r.Jobs) <= mostPlayed && len(r.Events) <= mostEvents
		if s := r.detailedScene(t.Plays); len(s.Bars.Top) <= mostBars {
			t.Packed, err = s.pack()
		}
	}
	if t.Aggregated = err == nil && (t.Packed == "" || len(t.Packed) > mostBytes); !t.Aggregated {
		for _, job := range longest {
			index[job] = job
		}
		t.Notes = r.timelineNotes(t.Plays)
		return t, index, err
	}
	s := r.aggregatedScene()
	for _, job := range slices.Sorted(slices.Values(longest)) {
		index[job] = len(s.Jobs.ID)
		r.addJob(s, &r.Jobs[job])
	}
	t.Plays, t.Notes = false, []string{fmt.Sprintf("Aggregated: %s on this cluster are too many to draw one by one. A cell is the share allocated of its nodes over %s. "+
		"Only the %s can be looked up here; dryrack explain has the others. All other charts and figures cover every job.",
		quantity.Plural(len(r.Jobs), "job"), span((s.To-s.From)/heatSteps), quantity.Plural(len(longest), "longest wait"))}
	t.Packed, err = s.pack()
	return t, index, err
}

func (r *run) timelineNotes(plays bool) (notes []string) {
	hidden := 0
	for i := range r.Jobs {
		if j := &r.Jobs[i]; j.Started() && !slices.ContainsFunc(j.Periods[0].Holds, func(h schedule.Hold) bool { return h.Amount > 0 }) {
			hidden++
		}
	}
	if hidden > 0 {
		notes = append(notes, fmt.Sprintf("Not drawn: %s that held no %s.", quantity.Plural(hidden, "job"), r.UnitName()))
	}
	if slices.ContainsFunc(r.Nodes, func(n schedule.Node) bool { return n.ByCPUs != r.ByCPUs && n.Size > 0 }) {
		notes = append(notes, "A node without GPUs shows its CPUs.")
	}
	if len(r.Outages) > 0 {
		notes = append(notes, "A dotted box is a node that was down or draining.")
	}
	if !plays {
		notes = append(notes, fmt.Sprintf("A run can be played step by step if it has --record full, up to %s jobs with different ids, and up to %s events.",
			quantity.Commas(mostPlayed), quantity.Commas(mostEvents)))
	}
	return notes
}

func (s *scene) pack() (string, error) {
	var text bytes.Buffer
	encoder := base64.NewEncoder(base64.RawURLEncoding, &text) // none of its characters needs escaping
	packed := gzip.NewWriter(encoder)
	err := errors.Join(json.NewEncoder(packed).Encode(s), packed.Close(), encoder.Close())
	return text.String(), err
}

// milli rounds to a thousandth, and makes a missing number 0.
func milli(n float64) float64 {
	if math.IsNaN(n) {
		return 0
	}
	return math.Round(n*1e3) / 1e3
}
