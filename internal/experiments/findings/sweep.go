package findings

// Sweep is the content of sweep.json, which sweep writes into --out. Beside it, once Complete, is results.csv,
// with a row for each cell: cell, a column for each axis, seed, status ("ok" or "failed"), oracle,
// each number of summary.json, and error.
type Sweep struct {
	Provenance
	// Definition is the text of the sweep's file. Fingerprint covers what it means, and the inputs.
	Definition  string   `json:"definition"`
	Fingerprint string   `json:"fingerprint"`
	Axes        []Axis   `json:"axes"`
	Seeds       []uint64 `json:"seeds"`
	// A cell is one run: a point of the grid with one seed. Done ones include the Failed.
	Cells  int `json:"cells"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
	// Complete says that results.csv has been written. Until then there are no Points.
	Complete      bool   `json:"complete"`
	ResultsSHA256 string `json:"results_sha256,omitempty"`
	// Points are in the order of the grid, in which the last axis changes fastest.
	Points []SweepPoint `json:"points"`
	Caveats
}

// Axis is a key that a sweep varies.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// SweepPoint is one value of each axis, over all seeds.
type SweepPoint struct {
	Values []string `json:"values"`
	Oracle bool     `json:"oracle"`
	// Runs counts the cells that gave figures, and Overloaded those of them that were.
	Runs       int `json:"runs"`
	Overloaded int `json:"overloaded"`
	// Error is that of the first cell that failed.
	Error string `json:"error,omitempty"`
	// Metrics holds the main keys of summary.json: mean_wait_s, p95_wait_s, mean_jct_s, mean_bounded_slowdown,
	// makespan_s, gpu_utilization, cpu_utilization, energy_kwh, unfinished and rejected.
	Metrics map[string]Estimate `json:"metrics"`
}
