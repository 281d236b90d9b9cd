package step

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

// The quantities that are fitted, or in doubt.
const (
	Compute = iota
	Straggle
	Inside
	Between
	Traffic // scales Inside and Between together
	Hop
	Tail
	Crowd
	Decode
	Contend
	Fetch
	Quantities
)

// Factors holds the logarithm of a factor on each quantity.
type Factors [Quantities]float64

// Seconds returns the step's time with t scaled by f.
func (t Terms) Seconds(f *Factors) float64 {
	t.Inside, t.Between = t.Inside*math.Exp(f[Inside]+f[Traffic]), t.Between*math.Exp(f[Between]+f[Traffic])
	t.Compute, t.Straggle, t.Tail = t.Compute*math.Exp(f[Compute]), t.Straggle*math.Exp(f[Straggle]), t.Tail*math.Exp(f[Tail])
	t.Crowd, t.Contend = t.Crowd*math.Exp(f[Crowd]), t.Contend*math.Exp(f[Contend])
	t.Decode, t.Fetch, t.Latency = t.Decode*math.Exp(f[Decode]), t.Fetch*math.Exp(f[Fetch]), t.Latency*math.Exp(f[Hop])
	return t.Parts().Total()
}

// Scatter returns the deviation of a measurement about the equation, in logarithms.
// It grows with loss, the logarithm of the step's time over that of one GPU.
func Scatter(gpus, loss float64) float64 {
	if gpus == 1 {
		return 0.003
	}
	return math.Hypot(0.015, 0.12*min(math.Abs(loss), 0.5))
}

// draws are standard normal, in mirrored pairs, and the same in every run. The last of each is for the scatter.
var draws = sync.OnceValue(func() (all [500][Quantities + 1]float64) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := 0; i < len(all); i += 2 {
		for q := range all[i] {
			all[i][q] = r.NormFloat64()
			all[i+1][q] = -all[i][q]
		}
	}
	return all
})

// Range returns the times between which the step lies nine times in ten, if the factors are normal about
// mean with the covariance root x root'. noise adds to the Scatter. It always holds the time at mean.
func (t Terms) Range(mean *Factors, root *[Quantities]Factors, noise float64) (short, long float64) {
	var times []float64
	for _, draw := range draws() {
		f := *mean
		for q := range f {
			for k, weight := range root[q] {
				f[q] += weight * draw[k]
			}
		}
		seconds := t.Seconds(&f)
		times = append(times, seconds*math.Exp(draw[Quantities]*math.Hypot(noise, Scatter(t.GPUs, math.Log(seconds/t.Compute)-f[Compute]))))
	}
	slices.Sort(times)
	middle := t.Seconds(mean)
	return min(times[len(times)/20], middle), max(times[len(times)-1-len(times)/20], middle)
}
