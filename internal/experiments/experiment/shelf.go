package experiment

import (
	"sync"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/traces"
)

// mostShelved bounds a shelf's memory, at 16 MiB for each trace. Further ones are read for each run.
const mostShelved = 16

// Shelf keeps the traces of many runs, so that each is read once. A nil shelf keeps none.
type Shelf struct {
	mutex sync.Mutex
	loads map[shelfKey]func() (*traces.Trace, error)
	kept  map[*traces.Trace]bool
}

type shelfKey struct {
	path    string
	options traces.Options
}

// Prepare is the package's Prepare, with the traces taken from the shelf.
func (h *Shelf) Prepare(s scenario.Scenario, table []policies.Entry) (*Experiment, error) {
	return prepare(s, table, h, false)
}

// load returns a trace, to be given back with release. One that is to be changed is never shared.
func (h *Shelf) load(path string, options traces.Options, toChange bool) (*traces.Trace, error) {
	if h == nil || toChange {
		return traces.Load(path, options)
	}
	key := shelfKey{scenario.Absolute(path), options}
	h.mutex.Lock()
	if h.loads == nil {
		h.loads, h.kept = map[shelfKey]func() (*traces.Trace, error){}, map[*traces.Trace]bool{}
	}
	if h.loads[key] == nil && len(h.loads) < mostShelved {
		h.loads[key] = sync.OnceValues(func() (*traces.Trace, error) {
			trace, err := traces.Load(path, options)
			h.mutex.Lock()
			defer h.mutex.Unlock()
			if err == nil {
				h.kept[trace] = true
			}
			return trace, err
		})
	}
	once := h.loads[key]
	h.mutex.Unlock()
	if once == nil {
		return traces.Load(path, options)
	}
	return once()
}

// release closes a trace, unless the shelf keeps it.
func (h *Shelf) release(trace *traces.Trace) {
	if h != nil {
		h.mutex.Lock()
		defer h.mutex.Unlock()
	}
	if trace != nil && (h == nil || !h.kept[trace]) {
		trace.Close()
	}
}

// Close releases all that it keeps.
func (h *Shelf) Close() {
	for trace := range h.kept {
		trace.Close()
	}
}
