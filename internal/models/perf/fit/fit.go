// Package fit fits the equation of package perf to measured training speeds, and predicts others with a range.
//
// Each physical quantity is a first guess times factors: one that all rows share, and one for each system.
// A factor stays near 1 unless rows move it, so a system with few rows or none behaves like the others.
package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/internal/step"
)

// Fit is the equation, fitted to some rows.
type Fit struct {
	catalog perf.Catalog
	data    []measured
	// index places each effect in logs, which holds its logarithm.
	index      map[effect]int
	deviations []float64
	logs       []float64
	// curvature is that of the loss at logs, and so the inverse of their covariance.
	curvature mat.Cholesky
	// noise is the deviation of a measurement beyond step.Scatter. It is zero for rows as clean as the public ones.
	noise float64
	// models and gpus are the names in the rows.
	models, gpus map[string]bool
}

// measured is a point with its place in the fit and the logarithm of its step's time.
type measured struct {
	point
	at   []int
	time float64
}

func (r *Row) check() error {
	if r.Batch < 1 || r.Nodes < 1 || r.GPUs < r.Nodes {
		return fmt.Errorf("batch %d on %d GPUs of %d nodes cannot run: each must be 1 or more, with a GPU on every node", r.Batch, r.GPUs, r.Nodes)
	}
	return nil
}

// New fits rows. A model or a GPU that is not in the catalog or the presets is learnt from them.
func New(rows []Row, catalog perf.Catalog) (*Fit, error) {
	const mostEffects = 3000 // the work grows with the cube
	if len(rows) == 0 {
		return nil, errors.New("there are no rows to fit")
	}
	f := &Fit{catalog: catalog, index: map[effect]int{}, models: map[string]bool{}, gpus: map[string]bool{}}
	data := make([]measured, len(rows))
	for i, r := range rows {
		if err := r.check(); err != nil {
			return nil, err
		} else if !(r.Rate > 0) || math.IsInf(r.Rate, 0) {
			return nil, fmt.Errorf("a rate of %g cannot be fitted: it must be above 0", r.Rate)
		}
		f.models[r.lower().Model], f.gpus[r.lower().GPU] = true, true
		data[i] = measured{point: newPoint(r, catalog), time: math.Log(float64(r.GPUs) * float64(r.Batch) / r.Rate)}
	}
	f.data = data
	f.number()
	if len(f.deviations) > mostEffects {
		return nil, errors.New("there are too many different systems, models and batches to fit at once: keep the systems that are like those to be predicted")
	}
	f.logs = make([]float64, len(f.deviations))
	return f, f.solve(data)
}

// number places the effects, the rarest first: the curvature's factor then stays mostly zero, which gonum skips.
func (f *Fit) number() {
	var uses []use
	rows := map[effect]int{}
	for i := range f.data {
		for _, u := range f.data[i].uses {
			if rows[u.effect]++; rows[u.effect] == 1 {
				uses = append(uses, u)
			}
		}
	}
	slices.SortStableFunc(uses, func(a, b use) int { return rows[a.effect] - rows[b.effect] })
	for at, u := range uses {
		f.index[u.effect], f.deviations = at, append(f.deviations, u.deviation)
	}
	for i := range f.data {
		for _, u := range f.data[i].uses {
			f.data[i].at = append(f.data[i].at, f.index[u.effect])
		}
	}
}

// Misses returns the rows whose step time the fit misses by more than a quarter, the worst first.
func (f *Fit) Misses() (rows []int) {
	by := make([]float64, len(f.data))
	for i := range f.data {
		factors := f.data[i].factors(f.logs)
		if by[i] = math.Abs(f.data[i].time - math.Log(f.data[i].terms.Seconds(&factors))); by[i] > math.Log(1.25) {
			rows = append(rows, i)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(by[b], by[a]) })
	return rows
}

// solve minimises the loss by Gauss-Newton steps. The rows' weights start low, so that the first guesses choose
// among the explanations, and end as those of Student's t, so that one wrong row cannot drag the rest.
// The pull of a first guess fades in the same way, once rows show that it is far out.
func (f *Fit) solve(data []measured) error {
	const freedom, mostRounds, settled, mostNoise = 8, 80, 0.1, 0.2
	const usualMiss = 0.55 // the median miss of a fitted row, in deviations: a little below a normal draw's 0.67
	n := len(f.logs)
	curvature, slope, move := mat.NewSymDense(n, nil), make([]float64, n), mat.NewVecDense(n, nil)
	weights, pulls, slack := make([]float64, len(data)), make([]float64, n), 0.3
	// The faster of two links has little slope, so a link that begins as the faster would never be found slow.
	// The first rounds therefore add the two.
	exact := data
	data = slices.Clone(exact)
	for i := range data {
		data[i].terms.Staged = true
	}
	for range mostRounds {
		if slack < 0.1 {
			data = exact
		}
		curvature.Zero()
		for i, d := range f.deviations {
			pulls[i] = (freedom + 1) / (freedom*d*d + f.logs[i]*f.logs[i])
			curvature.SetSym(i, i, pulls[i])
			slope[i] = -f.logs[i] * pulls[i]
		}
		var misses []float64
		for i := range data {
			d := &data[i]
			factors := d.factors(f.logs)
			time, gradient := d.differentiate(factors)
			scatter := step.Scatter(d.terms.GPUs, d.time-math.Log(d.terms.Compute)-factors[step.Compute])
			if d.terms.GPUs > 1 {
				// The noise that would make this row's miss a usual one.
				miss := (d.time - time) / usualMiss
				misses = append(misses, math.Sqrt(max(miss*miss-scatter*scatter, 0)))
			}
			scatter = math.Hypot(scatter, f.noise) + slack
			if weights[i] = 1 / (scatter * scatter); d.terms.GPUs > 1 { // nothing could contradict a one-GPU row
				weights[i] = (freedom + 1) / (freedom*scatter*scatter + (d.time-time)*(d.time-time))
			}
			for a, row := range d.at {
				weighted := weights[i] * gradient[d.uses[a].quantity]
				slope[row] += weighted * (d.time - time)
				for b, column := range d.at[:a+1] {
					curvature.SetSym(row, column, curvature.At(row, column)+weighted*gradient[d.uses[b].quantity])
				}
			}
		}
		if slices.Sort(misses); len(misses) > 0 && slack < 0.02 {
			f.noise = min(misses[(len(misses)-1)/2], mostNoise)
		}
		if !f.curvature.Factorize(curvature) || f.curvature.SolveVecTo(move, mat.NewVecDense(n, slope)) != nil {
			return errors.New("the rows cannot be fitted: check the units of their rates")
		}
		if gain := f.descend(data, weights, pulls, move.RawVector().Data); slack == 0 && gain < settled {
			break
		} else if slack > 0.1 && gain > 10 {
			continue
		}
		if slack /= 2.5; slack < 0.003 {
			slack = 0
		}
	}
	return nil
}

// descend takes as much of move as lowers the loss, and returns by how much it did.
func (f *Fit) descend(data []measured, weights, pulls, move []float64) float64 {
	loss := func(logs []float64) (sum float64) {
		for i, pull := range pulls {
			sum += pull * logs[i] * logs[i]
		}
		for i := range data {
			factors := data[i].factors(logs)
			miss := data[i].time - math.Log(data[i].terms.Seconds(&factors))
			sum += weights[i] * miss * miss
		}
		return sum
	}
	before, next := loss(f.logs), make([]float64, len(move))
	for length := min(1, 2/floats.Norm(move, math.Inf(1))); length > 1e-4; length /= 2 {
		if after := loss(floats.AddScaledTo(next, f.logs, length, move)); after < before {
			f.logs = next
			return before - after
		}
	}
	return 0
}

func (d *measured) factors(logs []float64) (factors step.Factors) {
	for i, at := range d.at {
		factors[d.uses[i].quantity] += logs[at]
	}
	return factors
}

// differentiate returns the logarithm of the step's time, and its slope in each factor that d uses.
func (d *measured) differentiate(at step.Factors) (time float64, gradient step.Factors) {
	const small = 1e-6
	time = math.Log(d.terms.Seconds(&at))
	for _, u := range d.uses {
		if moved := at; gradient[u.quantity] == 0 {
			moved[u.quantity] += small
			gradient[u.quantity] = (math.Log(d.terms.Seconds(&moved)) - time) / small
		}
	}
	return time, gradient
}
