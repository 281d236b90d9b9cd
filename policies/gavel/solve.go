package gavel

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// row is a set of like jobs in the linear programme.
type row struct {
	// load is the GPUs of them all.
	load float64
	// worth is what all its time on each type would give one job. It is 0 where the job cannot run.
	worth []float64
	// share is the answer: the part of its time that each job spends on each type.
	share []float64

	// The rest is the solver's: slacks, the rows' parts of Newton's system, and the step.
	idle, excess  float64
	c, v, h, step []float64
	q             float64
}

// solver maximises the least of the rows' worth·share. Shares add up to at most 1 in a row, and no type is overdrawn.
//
// It follows the central path of a log barrier. Like the authors' solver, and unlike a simplex, it so ends in the
// middle of the many optima, where jobs that are not the worst off still get time. Rows are coupled only through the
// types and the objective, so a step takes linear time, where a general solver would take most of a run.
type solver struct {
	rows           []*row
	capacity, left []float64
	least          float64
	system         *mat.Dense
	right, answer  *mat.VecDense
	lu             mat.LU
	rates          []float64 // how fast each slack changes along the step, over its size
}

// tolerance bounds the objective's relative error, and mostSteps the steps towards one point of the path.
const tolerance, mostSteps = 1e-4, 50

// solve sets the shares and returns the objective. Each row needs some worth, on types with some capacity.
func solve(rows []*row, capacity []float64) float64 {
	k := len(capacity)
	s := &solver{rows: rows, capacity: capacity, left: make([]float64, k), least: math.Inf(1),
		system: mat.NewDense(k+1, k+1, nil), right: mat.NewVecDense(k+1, nil), answer: mat.NewVecDense(k+1, nil)}
	load := 0.0
	for _, r := range rows {
		load += r.load
	}
	for _, r := range rows {
		if r.c == nil {
			r.c, r.v, r.h, r.step, r.share = make([]float64, k*k), make([]float64, k), make([]float64, k), make([]float64, k), make([]float64, k)
		}
		for i, worth := range r.worth {
			if r.share[i] = 0; worth > 0 {
				r.share[i] = min(1/float64(k+1), capacity[i]/load/2)
			}
		}
		s.least = min(s.least, dot(r.worth, r.share)/2)
	}
	scale, constraints := s.least, float64(len(rows)*(k+2)+k)
	for mu := scale / constraints; mu*constraints > tolerance/8*max(s.least, scale); mu /= 8 {
		for i, more := 0, true; more && i < mostSteps; i++ {
			more = s.improve(mu)
		}
	}
	return s.least
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// improve takes a Newton step on least/mu plus the logarithms of all slacks, and reports whether another is needed.
func (s *solver) improve(mu float64) bool {
	k := len(s.capacity)
	copy(s.left, s.capacity)
	for _, r := range s.rows {
		r.idle, r.excess = 1, dot(r.worth, r.share)-s.least
		for i, x := range r.share {
			r.idle, s.left[i] = r.idle-x, s.left[i]-r.load*x
		}
	}
	s.system.Zero()
	s.right.Zero()
	a, b := s.system.RawMatrix().Data, s.right.RawVector().Data
	b[k] = 1 / mu
	for i := range k {
		if s.capacity[i] == 0 { // no row has any worth there
			s.left[i] = 1
		}
		a[i*(k+1)+i] = s.left[i] * s.left[i]
	}
	for _, r := range s.rows {
		r.eliminate(s.left, a, b)
	}
	s.lu.Factorize(s.system)
	_ = s.lu.SolveVecTo(s.answer, false, s.right) // a barrier's system is ill-conditioned by design, and the step is checked
	return s.advance(mu, s.answer.RawVector().Data[:k], s.answer.AtVec(k))
}

// eliminate adds the row's part to the system a·(prices, rise) = b. Its own block of the Hessian is a diagonal and
// two outer products, whose inverse has a closed form: c, once v and q have been taken out.
func (r *row) eliminate(left, a, b []float64) {
	k, x, gradient := len(left), r.share, r.step
	norm := r.idle*r.idle + dot(x, x)
	for i := range k {
		if gradient[i] = 0; x[i] > 0 {
			gradient[i] = 1/x[i] - 1/r.idle + r.worth[i]/r.excess - r.load/left[i]
		}
		others := r.idle * r.idle // summed apart, since a difference would lose it
		for j := range k {
			if r.c[i*k+j] = -x[i] * x[i] * x[j] * x[j] / norm; j != i {
				others += x[j] * x[j]
			}
		}
		r.c[i*k+i] = x[i] * x[i] * others / norm
		r.v[i] = dot(r.c[i*k:][:k], r.worth)
	}
	r.q = r.excess*r.excess + dot(r.worth, r.v)
	along := dot(r.v, gradient) / r.q
	for i := range k {
		r.h[i] = dot(r.c[i*k:][:k], gradient) - r.v[i]*along
		for j := range k {
			r.c[i*k+j] -= r.v[i] * r.v[j] / r.q
			a[i*(k+1)+j] += r.load * r.load * r.c[i*k+j]
		}
		a[i*(k+1)+k] -= r.load * r.v[i] / r.q
		a[k*(k+1)+i] += r.load * r.v[i] / r.q
		b[i] += r.load * r.h[i]
	}
	a[k*(k+1)+k] += 1 / r.q
	b[k] += along - 1/r.excess
}

// advance goes along the step for as long as that gains, which never reaches a constraint.
func (s *solver) advance(mu float64, prices []float64, rise float64) bool {
	k := len(prices)
	s.rates = append(s.rates[:0], make([]float64, k)...)
	for _, r := range s.rows {
		sum := 0.0
		for i, x := range r.share {
			if r.step[i] = 0; x > 0 {
				r.step[i] = r.h[i] - r.load*dot(r.c[i*k:][:k], prices) + r.v[i]*rise/r.q
				s.rates[i] -= r.load * r.step[i] / s.left[i]
				s.rates, sum = append(s.rates, r.step[i]/x), sum+r.step[i]
			}
		}
		s.rates = append(s.rates, -sum/r.idle, (dot(r.worth, r.step)-rise)/r.excess)
	}
	size := dot(s.rates, s.rates)
	if !(size > 0.01) || math.IsInf(size, 0) {
		return false
	}
	low, high := 0.0, 2.0
	for _, rate := range s.rates {
		if rate < 0 {
			high = min(high, -0.99/rate)
		}
	}
	for range 6 {
		middle, slope := (low+high)/2, rise/mu
		for _, rate := range s.rates {
			slope += rate / (1 + middle*rate)
		}
		if slope > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	for _, r := range s.rows {
		for i := range r.share {
			r.share[i] += low * r.step[i]
		}
	}
	s.least += low * rise
	return low > 0
}
