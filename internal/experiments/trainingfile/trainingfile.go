// Package trainingfile reads tables of training runs, and writes them again with predicted speeds.
package trainingfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/fit"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// File is a table of runs.
type File struct {
	Name string
	Rows []Row
	// Unused names the columns that mean nothing to the fit.
	Unused []string
	// header names the cells. results places images_per_s, low and high among them.
	header  []string
	results [3]int
}

// Row is a run, with its Rate zero if the table gives none.
type Row struct {
	fit.Row
	Line int
	// Outlier says that its note begins with that word.
	Outlier bool
	cells   []string
}

// Read reads the table at path. Its rates are read only if they are measured ones.
func Read(path string, measured bool, style table.Style) (*File, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head, err := f.Head()
	if err != nil {
		return nil, f.Wrap(err)
	}
	for h := range table.Headers(head) {
		if h.Has("model", "gpus") || h.Has("batch_per_gpu") {
			return read(f.Name, table.Open(f, h, style), h.Names, measured)
		}
	}
	return nil, fmt.Errorf("%s has no header of training runs: it needs the columns system, gpu, model, batch_per_gpu, gpus, nodes and images_per_s", f.Name)
}

var serversNote = lazy.Regexp(`(?i)\b(\d{1,6}) parameter servers?\b`)

func read(name string, t *table.Table, names []string, measured bool) (*File, error) {
	const most, mostRows = 1 << 24, 100_000
	c := map[string]table.Column{}
	for _, key := range []string{
		"source", "system", "gpu", "gpus_per_node", "intra_link", "network", "network_gbps", "framework", "sync",
		"model", "data", "batch_per_gpu", "gpus", "nodes", "images_per_s", "low", "high", "quality", "note",
	} {
		c[key] = t.Column(key)
	}
	for _, key := range []string{"gpu", "model", "batch_per_gpu", "gpus", "nodes", "images_per_s"} {
		if optional := key == "nodes" && c["gpus_per_node"].Present() || key == "images_per_s" && !measured; !optional && !c[key].Present() {
			t.Fail("there is no column %s: add it, or correct its name", key)
		}
	}
	file := &File{Name: name, Unused: t.Unused()}
	columns := file.layOut(names, c)
	count := func(key string) int {
		n := t.Count(c[key], most)
		if n == 0 {
			t.Bad(c[key], errors.New("is zero: it must be 1 or more"))
		}
		return max(n, 1)
	}
	text := func(key string) string { return t.Text(c[key]) }
	for t.Next() {
		r := Row{Line: t.Line(), Outlier: strings.HasPrefix(strings.ToLower(text("note")), "outlier"), Row: fit.Row{
			System: text("system"), GPU: text("gpu"), Framework: text("framework"), Model: text("model"), Link: text("intra_link"),
			Network: text("network"), Sync: text("sync"), Real: strings.EqualFold(text("data"), "real"), Batch: count("batch_per_gpu"), GPUs: count("gpus"),
		}}
		if r.Model == "" || r.GPU == "" {
			t.Fail("the model or the gpu is empty: give both")
		}
		if t.Given(c["data"]) && !r.Real && !strings.EqualFold(text("data"), "synthetic") {
			t.Bad(c["data"], errors.New("is unknown: the choices are real, synthetic"))
		}
		if t.Given(c["gpus_per_node"]) {
			r.Nodes = (r.GPUs + count("gpus_per_node") - 1) / count("gpus_per_node")
		}
		if least := r.Nodes; t.Given(c["nodes"]) || least == 0 {
			if r.Nodes = count("nodes"); r.Nodes < least || r.Nodes > r.GPUs {
				t.Bad(c["nodes"], fmt.Errorf("cannot hold %s: it must be from %d to %d", quantity.Plural(r.GPUs, "GPU"), max(least, 1), r.GPUs))
			}
		}
		if t.Given(c["network_gbps"]) {
			if r.Wire = models.Bandwidth(t.Amount(c["network_gbps"], 1e9)) * 1e6 / 8; r.Wire == 0 && r.Nodes > 1 {
				t.Bad(c["network_gbps"], errors.New("is zero: give the network's rate in Gb/s, or leave it empty"))
			}
		}
		if m := serversNote().FindStringSubmatch(text("note")); m != nil {
			r.Servers, _ = strconv.Atoi(m[1]) // the pattern allows only digits
		}
		if measured && t.Given(c["images_per_s"]) {
			if r.Rate = float64(t.Amount(c["images_per_s"], 1e15)) / 1000; r.Rate == 0 {
				t.Bad(c["images_per_s"], errors.New("is zero: give the measured rate, or leave it empty to skip the row"))
			}
		}
		for _, column := range columns {
			r.cells = append(r.cells, t.TextAt(column))
		}
		if file.Rows = append(file.Rows, r); len(file.Rows) > mostRows {
			t.Fail("there are over %s runs: split the file, or check that it is the one you meant", quantity.Commas(mostRows))
		}
	}
	return file, t.Err()
}

// layOut sets the header to be written, which is the table's with any result column that it lacks, and returns its columns.
func (f *File) layOut(names []string, known map[string]table.Column) (columns []int) {
	for i, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			f.header, columns = append(f.header, csvout.Unguard(name)), append(columns, i)
		}
	}
	for i, name := range []string{"images_per_s", "low", "high"} {
		if f.results[i] = slices.Index(columns, known[name].Index()); !known[name].Present() {
			f.results[i], f.header, columns = len(columns), append(f.header, name), append(columns, -1)
		}
	}
	return columns
}

// CSV returns the table with a rate filled in for each row.
func (f *File) CSV(rates []perf.Rate) []byte {
	var text bytes.Buffer
	w := csvout.New(&text) // with no header, since this one is the user's text
	write := func(cells []string) {
		for _, cell := range cells {
			w.Text(cell)
		}
		_ = w.End() // a buffer cannot fail
	}
	write(f.header)
	for i, r := range f.Rows {
		for k, value := range []float64{rates[i].Mid, rates[i].Low, rates[i].High} {
			r.cells[f.results[k]] = quantity.Figures(value, 5)
		}
		write(r.cells)
	}
	_ = w.Flush()
	return bytes.TrimPrefix(text.Bytes(), []byte("\n"))
}
