package fit

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/models"
)

type record map[string]string

func (r record) number(column string) float64 {
	n, _ := strconv.ParseFloat(r[column], 64) // an empty cell is zero
	return n
}

func (r record) count(column string) int { return int(r.number(column)) }

func measurements(t *testing.T, name string) (records []record) {
	text, err := os.ReadFile(shared.Path(t, "hardware/measurements/"+name))
	require.NoError(t, err)
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	for _, line := range lines[1:] {
		r := record{}
		for i, cell := range line {
			r[lines[0][i]] = cell
		}
		records = append(records, r)
	}
	return records
}

func training(t *testing.T) (rows []Row) {
	for _, r := range measurements(t, "training.csv") {
		if !strings.HasPrefix(r["note"], "outlier") {
			servers, _ := strconv.Atoi(strings.TrimSuffix(r["note"], " parameter servers")) // any other note gives zero
			rows = append(rows, Row{
				System: r["system"], GPU: r["gpu"], Framework: r["framework"], Model: r["model"], Link: r["intra_link"], Network: r["network"],
				Wire: models.Bandwidth(r.number("network_gbps") * 1e9 / 8), Sync: r["sync"], Servers: servers, Real: r["data"] == "real",
				Batch: r.count("batch_per_gpu"), GPUs: r.count("gpus"), Nodes: r.count("nodes"), Rate: r.number("images_per_s"),
			})
		}
	}
	return rows
}

// scored reports whether r is among the rows on which the simple model was scored.
func scored(r Row) bool { return r.GPUs > 1 && !strings.HasPrefix(r.System, "daint-mpi") }

// score gathers absolute errors and ranges, in per cent.
type score struct{ errors, widths, covered []float64 }

func (s *score) add(got perf.Rate, want float64) {
	s.errors, s.widths = append(s.errors, 100*math.Abs(got.Mid/want-1)), append(s.widths, 100*(got.High-got.Low)/got.Mid)
	s.covered = append(s.covered, map[bool]float64{true: 100}[got.Low <= want && want <= got.High])
}

func quantile(q float64, values []float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func (s *score) mean() float64     { return stat.Mean(s.errors, nil) }
func (s *score) coverage() float64 { return stat.Mean(s.covered, nil) }

func (s *score) String() string {
	text := fmt.Sprintf("%d rows: median %.1f%%, mean %.1f%%, 90th percentile %.1f%%, worst %.1f%%",
		len(s.errors), quantile(0.5, s.errors), s.mean(), quantile(0.9, s.errors), slices.Max(s.errors))
	if slices.Max(s.widths) > 0 {
		text += fmt.Sprintf("; ranges hold %.0f%%, median width %.0f%%", s.coverage(), quantile(0.5, s.widths))
	}
	return text
}

// leaveOut predicts each wanted row from a fit to the rows of the other groups.
func leaveOut(t *testing.T, rows []Row, wanted func(Row) bool, group func(Row) string) (all, severalNodes score) {
	fits := map[string]*Fit{}
	for _, r := range rows {
		if !wanted(r) {
			continue
		}
		if fits[group(r)] == nil {
			f, err := New(slices.DeleteFunc(slices.Clone(rows), func(o Row) bool { return group(o) == group(r) }), perf.Builtin())
			require.NoError(t, err)
			fits[group(r)] = f
		}
		blind := r
		blind.Rate = 0
		got, err := fits[group(r)].Predict(blind)
		require.NoError(t, err)
		if all.add(got, r.Rate); r.Nodes > 1 {
			severalNodes.add(got, r.Rate)
		}
	}
	return all, severalNodes
}

func TestLeaveOneGroupOut(t *testing.T) {
	all, severalNodes := leaveOut(t, training(t), scored, func(r Row) string { return fmt.Sprint(r.System, r.Model, " ", r.GPUs) })
	t.Log("all:", &all)
	t.Log("several nodes:", &severalNodes)
	require.Len(t, all.errors, 160)
	assert.LessOrEqual(t, all.mean(), 4.0)
	assert.LessOrEqual(t, severalNodes.mean(), 5.0)
	assert.LessOrEqual(t, slices.Max(all.errors), 35.0)
	assert.InDelta(t, 90, all.coverage(), 7)
}

// A site that has timed one GPU, and asks about more.
func TestSystemKnownByOneGPU(t *testing.T) {
	all, _ := leaveOut(t, training(t), scored, func(r Row) string { return fmt.Sprint(r.System, r.GPUs > 1) })
	t.Log(&all)
	assert.Less(t, all.mean(), 10.0, "linear scaling has 21%")
	assert.GreaterOrEqual(t, all.coverage(), 80.0)
}

// The catalog's one-GPU speeds come from some of these systems, so this flatters the fit.
func TestSystemNeverSeen(t *testing.T) {
	family := func(r Row) string { return strings.Split(r.System, "-")[0] }
	all, _ := leaveOut(t, training(t), func(Row) bool { return true }, family)
	t.Log(&all)
	assert.Less(t, all.mean(), 20.0)
	assert.GreaterOrEqual(t, all.coverage(), 80.0)
}

// Piz Daint's MPI rows have no one-GPU point, and lose 45% between 16 and 128 nodes.
func TestSystemThatSlowsBeyondSixteenNodes(t *testing.T) {
	bothTwins := func(r Row) string { return fmt.Sprint(strings.HasPrefix(r.System, "daint-mpi"), r.GPUs) }
	all, _ := leaveOut(t, training(t), func(r Row) bool { return r.GPUs > 1 && !scored(r) }, bothTwins)
	t.Log(&all)
	assert.Less(t, all.mean(), 5.0)
}
