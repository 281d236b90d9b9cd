package schedule_test

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/report/internal/schedule"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

const cases = 60

// stored replays a random case into a folder, and reads that back. With twins all jobs have one id, and their own as their user.
func stored(t *testing.T, seed uint64, full, twins bool) (*schedule.Schedule, simtest.Case, []sim.Outcome) {
	c, folder, texts := simtest.Eventful(seed), t.TempDir(), map[string]*bytes.Buffer{}
	files, err := runfiles.New(func(name string) (io.Writer, error) {
		texts[name] = &bytes.Buffer{}
		return texts[name], nil
	}, c.Cluster, full)
	require.NoError(t, err)
	policy, _, err := policies.New([]string{"easy", "fcfs", "conservative"}[seed%3], policies.Builtin())
	require.NoError(t, err)
	config := sim.Config{Policy: policy, Placement: []sim.Placement{place.Consolidate{}, place.Spread{}}[seed%2]}
	files.Listen(&config.Observer)
	outcomes, err := c.Replay(config)
	require.NoError(t, err)
	first, last := models.Never, models.Time(0)
	ended := func(o sim.Outcome) models.Time { // the engine's order, in which unfinished jobs come last
		return map[bool]models.Time{true: o.End, false: models.Never}[o.State.Ended()]
	}
	for _, o := range slices.SortedStableFunc(slices.Values(outcomes), func(a, b sim.Outcome) int { return cmp.Compare(ended(a), ended(b)) }) {
		if len(o.Periods) > 0 {
			first, last = min(first, o.Job.Submit), max(last, o.End)
		}
		if twins {
			o.Job = new(*o.Job)
			o.Job.ID, o.Job.User = "same", o.Job.ID
		}
		require.NoError(t, files.Add(&o))
	}
	require.NoError(t, files.Flush())
	for name, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), text.Bytes(), 0o600))
	}
	s, err := schedule.Load(folder, func(name string) bool { return texts[name] != nil }, max(last.Sub(min(first, last)).Seconds(), 0))
	require.NoError(t, err)
	return s, c, outcomes
}

func TestTheFilesTellAllThatRanAndWaited(t *testing.T) {
	uneven := 0
	for seed := range uint64(cases) {
		twins := seed%4 == 0
		s, c, outcomes := stored(t, seed, false, twins)
		require.Len(t, s.Jobs, len(outcomes))
		for _, o := range outcomes {
			j := s.Jobs[slices.IndexFunc(s.Jobs, func(j schedule.Job) bool { return j.ID == o.Job.ID || twins && j.User == o.Job.ID })]
			var periods []schedule.Period
			for _, p := range o.Periods {
				held := map[int]int64{}
				for _, share := range p.Allocation {
					if held[share.Node] += int64(share.GPUs); len(c.Cluster.Nodes[share.Node].GPUs) == 0 {
						held[share.Node] += int64(share.CPUs)
					}
				}
				period := schedule.Period{Start: p.Start.Seconds(), End: p.End.Seconds(), Holds: []schedule.Hold{}}
				for _, node := range slices.Sorted(maps.Keys(held)) {
					period.Holds = append(period.Holds, schedule.Hold{Node: node, Amount: held[node]})
				}
				if periods = append(periods, period); len(slices.Compact(slices.Sorted(maps.Values(held)))) > 1 {
					uneven++
				}
			}
			require.Equal(t, periods, j.Periods, "seed %d, job %s", seed, o.Job.ID)
			queued := 0.0
			for from, to := range j.Queued() {
				queued += to - from
			}
			for _, w := range o.Waits {
				queued -= w.Time.Seconds()
			}
			if !twins || o.State.Ended() && o.State != sim.Rejected { // without an end, nothing tells whose a wait is
				require.InDelta(t, 0, queued, 1e-6, "seed %d, job %s", seed, o.Job.ID)
			}
		}
	}
	assert.Greater(t, uneven, 50)
}

func TestBarsHoldWhatTheJobsDidAndNeverOverlap(t *testing.T) {
	for seed := range uint64(cases) {
		s, _, _ := stored(t, seed, false, false)
		bars, drawn, held := s.Bars(), map[[3]int]int64{}, map[[3]int]int64{}
		for i, a := range bars {
			require.True(t, 0 <= a.From && a.From < a.To && a.To <= s.Nodes[a.Node].Size, "seed %d", seed)
			drawn[[3]int{int(a.Job), int(a.Period), int(a.Node)}] += a.To - a.From
			for _, b := range bars[:i] {
				p, q := s.Jobs[a.Job].Periods[a.Period], s.Jobs[b.Job].Periods[b.Period]
				if a.Node == b.Node && a.From < b.To && b.From < a.To && p.Start < q.End && q.Start < p.End {
					t.Fatalf("seed %d: %v and %v overlap", seed, a, b)
				}
			}
		}
		for j := range s.Jobs {
			for n, p := range s.Jobs[j].Periods {
				for _, h := range slices.DeleteFunc(p.Holds, func(h schedule.Hold) bool { return h.Amount == 0 }) {
					held[[3]int{j, n, h.Node}] = h.Amount
				}
			}
		}
		require.Equal(t, held, drawn, "seed %d", seed)
	}
}

// naiveIdle looks at every job, between each two times at which anything changes. It takes the outages from the case.
func naiveIdle(s *schedule.Schedule, c simtest.Case) map[string]float64 {
	times, idle, causes := []float64{s.From, s.To, s.Jobs[len(s.Jobs)-1].Submit}, map[string]float64{}, s.Causes()
	for i := range s.Jobs {
		times = append(times, s.Jobs[i].Submit, s.Jobs[i].Last())
		for _, p := range s.Jobs[i].Periods {
			times = append(times, p.Start, p.End)
		}
	}
	for _, e := range s.Events {
		times = append(times, e.At)
	}
	for _, o := range c.Cluster.Outages {
		times = append(times, o.From.Seconds(), o.To.Seconds())
	}
	times = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(times))), func(t float64) bool { return t < s.From || t > s.To })
	for n := 1; n < len(times); n++ {
		now, length := (times[n-1]+times[n])/2, (times[n]-times[n-1])/schedule.Unit
		spare, asked, free := map[int]float64{}, map[string]float64{}, 0.0
		for i := range s.Jobs {
			j := &s.Jobs[i]
			for _, p := range j.Periods {
				if p.Start < now && now < p.End {
					for _, h := range p.Holds {
						spare[h.Node] -= float64(h.Amount)
					}
					if now > j.End {
						idle[schedule.Exiting] += length * float64(s.Held(&p))
					}
				}
			}
			for from, to := range j.Queued() {
				reason := "SchedulerCycle"
				for _, e := range causes[i] {
					if from <= e.At && e.At < now {
						reason = e.Name
					}
				}
				if from < now && now < to {
					asked[reason] += float64(s.Asked(j))
				}
			}
		}
		for node := range s.Nodes {
			down := slices.ContainsFunc(c.Cluster.Outages, func(o models.Outage) bool {
				return o.Nodes[0] == node && o.From.Seconds() < now && now < o.To.Seconds()
			})
			if left := float64(s.Nodes[node].Size) + spare[node]; s.Counts(node) && down {
				idle[schedule.Down] += length * left
			} else if s.Counts(node) {
				free += left
			}
		}
		for _, tier := range [][]string{{"Priority", "Reservation", "SchedulerCycle"}, {"Fragmentation", "CPUsOrMemory"}, {"Resources"}, {"Limit"}, {"Dependency", "BeginTime"}} {
			sum := 0.0
			for _, reason := range tier {
				sum += asked[reason]
			}
			for _, reason := range tier {
				idle[reason] += length * min(sum, free) * asked[reason] / max(sum, 1)
			}
			free -= min(sum, free)
		}
		idle[map[bool]string{true: schedule.NoDemand, false: schedule.Drained}[now < s.Jobs[len(s.Jobs)-1].Submit]] += length * free
	}
	return idle
}

func TestIdleTimeMatchesItsNaiveTwinAndAddsUp(t *testing.T) {
	var moved, waited float64
	for seed := range uint64(cases) {
		s, c, _ := stored(t, seed, true, false)
		exact, naive := s.Idle(), naiveIdle(s, c)
		s.Detailed = false
		estimated, unused := s.Idle(), 0.0
		for _, share := range s.Utilization(s.From, max(s.To, s.From+1), 7) {
			unused += (1 - share) * float64(s.Capacity()) / schedule.Unit * (s.To - s.From) / 7
		}
		left := unused
		for cause, want := range naive {
			require.InDelta(t, want, exact[cause], 1e-6*(1+unused), "seed %d, %s", seed, cause)
			left -= estimated[cause]
			if !slices.Contains([]string{schedule.Down, schedule.Exiting, schedule.NoDemand, schedule.Drained}, cause) {
				moved, waited = moved+math.Abs(estimated[cause]-want)/2, waited+want
			}
		}
		require.InDelta(t, 0, left, 1e-6*(1+unused), "seed %d", seed)
	}
	t.Logf("from totals alone, %.1f%% of what stood idle while jobs waited for it goes to another cause", 100*moved/waited)
	assert.Less(t, moved/waited, 0.05)
}

func TestSeriesMatchesItsNaiveTwin(t *testing.T) {
	r, series, naive := rng.Stream(1, "series"), schedule.NewSeries(10, 80, 7), make([]float64, 7)
	for range 200 {
		from, to, amount := float64(r.IntN(200))/2, float64(r.IntN(200))/2, r.Float64()
		series.Add(from, to, amount)
		for i := range naive {
			naive[i] += amount * max(min(to, float64(20+10*i))-max(from, float64(10+10*i)), 0) / 10
		}
	}
	assert.InDeltaSlice(t, naive, series.Means(), 1e-9)
}
