package fit

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/perf/internal/step"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// Predict returns the speed of r, whose Rate is not read.
func (f *Fit) Predict(r Row) (perf.Rate, error) {
	if err := r.check(); err != nil {
		return perf.Rate{}, err
	}
	p := newPoint(r, f.catalog)
	if err := f.checkKnown(&r, &p); err != nil {
		return perf.Rate{}, err
	}
	mean := f.mean(&p)
	covariance := mat.NewSymDense(step.Quantities, nil)
	// picks adds up the fitted effects on each quantity. An effect that no row had keeps its whole doubt.
	picks := mat.NewDense(len(f.logs), step.Quantities, nil)
	for _, u := range p.uses {
		if at, fitted := f.index[u.effect]; fitted {
			picks.Set(at, u.quantity, 1)
		} else {
			covariance.SetSym(u.quantity, u.quantity, covariance.At(u.quantity, u.quantity)+u.deviation*u.deviation)
		}
	}
	var solved, fitted mat.Dense
	if err := f.curvature.SolveTo(&solved, picks); err != nil {
		return perf.Rate{}, fmt.Errorf("the fit is too ill-conditioned to give a range: %w", err)
	}
	fitted.Mul(picks.T(), &solved)
	for i := range step.Quantities {
		for j := range i + 1 {
			covariance.SetSym(i, j, covariance.At(i, j)+fitted.At(i, j))
		}
		covariance.SetSym(i, i, covariance.At(i, i)+1e-9) // a quantity that r does not use has no doubt
	}
	var factored mat.Cholesky
	if !factored.Factorize(covariance) {
		return perf.Rate{}, errors.New("the fit is too ill-conditioned to give a range")
	}
	var root [step.Quantities]step.Factors
	for i := range root {
		mat.Col(root[i][:], i, factored.RawU())
	}
	short, long := p.terms.Range(&mean, &root, f.noise)
	samples := float64(r.GPUs) * float64(r.Batch)
	return perf.Rate{Mid: samples / p.terms.Seconds(&mean), Low: samples / long, High: samples / short}, nil
}

// mean adds up the fitted effects on p.
func (f *Fit) mean(p *point) (factors step.Factors) {
	for _, u := range p.uses {
		if at, fitted := f.index[u.effect]; fitted {
			factors[u.quantity] += f.logs[at]
		}
	}
	return factors
}

// checkKnown refuses a model or a GPU of which neither the presets nor the rows say anything.
func (f *Fit) checkKnown(r *Row, p *point) error {
	if p.newModel && !f.models[r.lower().Model] {
		names := maps.Clone(f.models)
		for _, m := range f.catalog {
			names[m.Name] = true
		}
		return suggest.Unknown("model", r.Model, slices.Sorted(maps.Keys(names)))
	}
	if p.newGPU && !f.gpus[r.lower().GPU] {
		names := maps.Clone(f.gpus)
		for _, t := range models.GPUTypes() {
			names[t.Name] = true
		}
		return suggest.Unknown("gpu", r.GPU, slices.Sorted(maps.Keys(names)))
	}
	return nil
}
