package share_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/sim/internal/share"
)

type flow struct {
	share.Flow[*flow]
	limit float64
	uses  []share.Use
	// told is the rate as a caller knows it, who hears only what Solve reports.
	told float64
}

// naive raises all rates in step, from nothing, to each next limit or full link.
func naive(capacities []float64, flows []*flow) []float64 {
	rates, stopped := make([]float64, len(flows)), make([]bool, len(flows))
	for slices.Contains(stopped, false) {
		left, weight := slices.Clone(capacities), make([]float64, len(capacities))
		step := math.Inf(1)
		for i, f := range flows {
			for _, u := range f.uses {
				if left[u.Link] -= u.Weight * rates[i]; !stopped[i] {
					weight[u.Link] += u.Weight
				}
			}
			if !stopped[i] {
				step = min(step, f.limit-rates[i])
			}
		}
		for l, w := range weight {
			if w > 0 {
				step = min(step, max(left[l], 0)/w)
			}
		}
		for i, f := range flows {
			if !stopped[i] {
				rates[i] += step
				stopped[i] = rates[i] >= f.limit-1e-12 || slices.ContainsFunc(f.uses, func(u share.Use) bool {
					return u.Weight > 0 && left[u.Link]-step*weight[u.Link] <= 1e-12
				})
			}
		}
	}
	return rates
}

func (f *flow) draw(r *rand.Rand, links int) {
	f.Owner, f.limit, f.uses = f, []float64{1, 1, 100, 3 * r.Float64(), 0}[r.IntN(5)], nil
	for range r.IntN(4) { // a link may come twice
		f.uses = append(f.uses, share.Use{Link: share.Link(r.IntN(links)), Weight: []float64{1, 1, 0.1 + 2*r.Float64(), 0}[r.IntN(4)]})
	}
}

func TestAgreesWithTheNaiveSolver(t *testing.T) {
	binding := 0
	for seed := range uint64(300) {
		r := rng.Stream(seed, "share")
		var n share.Network[*flow]
		capacities := make([]float64, 1+r.IntN(12))
		for l := range capacities {
			capacities[l] = float64(1 + r.IntN(6))
			n.AddLink(capacities[l])
		}
		var flows []*flow
		for range 60 {
			added := map[*flow]bool{}
			for range 1 + r.IntN(3) {
				switch i, what := r.IntN(max(len(flows), 1)), r.IntN(10); {
				case what == 0:
					l := r.IntN(len(capacities))
					capacities[l] = float64(r.IntN(7))
					n.SetCapacity(share.Link(l), capacities[l])
				case what < 4 && len(flows) > 0:
					n.Remove(&flows[i].Flow)
					flows = slices.Delete(flows, i, i+1)
				default:
					if what > 4 || len(flows) == 0 {
						i, flows = len(flows), append(flows, &flow{})
					}
					flows[i].draw(r, len(capacities))
					n.Add(&flows[i].Flow, flows[i].limit, flows[i].uses)
					added[flows[i]] = true
				}
			}
			for _, f := range n.Solve() {
				require.True(t, added[f.Owner] || f.Owner.told != f.Rate(), "seed %d: reported, and unchanged", seed)
				require.Contains(t, flows, f.Owner)
				f.Owner.told = f.Rate()
			}
			loads := make([]float64, len(capacities))
			for i, want := range naive(capacities, flows) {
				require.InDelta(t, want, flows[i].told, 1e-6, "seed %d", seed)
				for _, u := range flows[i].uses {
					loads[u.Link] += u.Weight * flows[i].told
				}
			}
			for l, load := range loads {
				require.LessOrEqual(t, load, capacities[l]+1e-6, "seed %d", seed)
				require.InDelta(t, load, n.Load(share.Link(l)), 1e-6, "seed %d", seed)
				if n.Binding(share.Link(l)) {
					require.InDelta(t, capacities[l], load, 1e-6, "seed %d: it holds a flow back, and has room", seed)
					binding++
				}
			}
		}
	}
	assert.Greater(t, binding, 10000)
}

func TestOnlyWhatAFullLinkJoinsIsReported(t *testing.T) {
	var n share.Network[string]
	wide, narrow := n.AddLink(100), n.AddLink(3)
	a, b, c := &share.Flow[string]{Owner: "a"}, &share.Flow[string]{Owner: "b"}, &share.Flow[string]{Owner: "c"}
	n.Add(a, 5, []share.Use{{wide, 1}})
	n.Add(b, 2, []share.Use{{wide, 1}, {narrow, 1}})
	assert.Len(t, n.Solve(), 2)
	n.Add(c, 2, []share.Use{{wide, 1}, {narrow, 2}})
	assert.ElementsMatch(t, []*share.Flow[string]{b, c}, n.Solve())
	assert.Equal(t, []float64{5, 1, 1}, []float64{a.Rate(), b.Rate(), c.Rate()})
	assert.Empty(t, n.Solve())
}

// BenchmarkSolve replaces one of 4,000 flows, each on a link of its own and on one that all share.
func BenchmarkSolve(b *testing.B) {
	for name, capacity := range map[string]float64{"room": 1e6, "full": 1000} {
		b.Run(name, func(b *testing.B) {
			var n share.Network[int]
			all, flows := n.AddLink(capacity), make([]share.Flow[int], 4000)
			for i := range flows {
				n.Add(&flows[i], 1, []share.Use{{all, 1}, {n.AddLink(2), 1}})
			}
			for i := 0; b.Loop(); i++ {
				n.Add(&flows[i%len(flows)], 1, []share.Use{{all, float64(1 + i%3)}, {share.Link(1 + i%len(flows)), 1}})
				n.Solve()
			}
		})
	}
}
