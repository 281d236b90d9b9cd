package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

// twin follows the rules of docs/slurm.md to the letter: it wakes every second,
// runs every pass in full, keeps nothing between passes and releases jobs one by one.
type twin struct {
	settings
	c                    *sim.Cluster
	booted               bool
	now, started         seconds
	asked, changed       bool
	lastServed, lastPass seconds
}

type nodeSet []bool

type slot struct {
	begin, end seconds
	free       nodeSet
}

func (w *twin) unix(t models.Time) seconds {
	return seconds(w.c.Epoch()) + seconds((t+models.Time(time.Second)-1)/models.Time(time.Second))
}

func (w *twin) at(t seconds) models.Time {
	return models.Time(t-seconds(w.c.Epoch())) * models.Time(time.Second)
}

func (w *twin) limit(j *sim.Job) seconds {
	if j.Limit() == models.Unlimited {
		return 365 * 86400
	}
	return seconds((j.Limit()+time.Minute-1)/time.Minute) * 60
}

func (w *twin) end(j *sim.Job) seconds { return w.unix(j.Start()) + w.limit(j) }

func (w *twin) Deadline(j *sim.Job) (models.Time, time.Duration) {
	if j.Limit() == models.Unlimited {
		return models.Never, 0
	}
	t := w.end(j) + w.overTimeLimit
	for (t-w.started)%30 != 0 {
		t++
	}
	return w.at(t), time.Duration(w.killWait) * time.Second
}

func (w *twin) Schedule(c *sim.Cluster) {
	w.c = c
	w.now = w.unix(c.Now())
	if !w.booted {
		w.booted, w.started, w.lastServed, w.lastPass = true, w.now-w.phase, -1<<40, -1<<40
	}
	if len(c.Arrived())+len(c.Ended()) > 0 {
		w.asked, w.changed = true, true
	}
	if w.at(w.now) != c.Now() {
		c.WakeAt(w.at(w.now))
		return
	}
	periodic, served := (w.now-w.started)%w.schedInterval == 0, w.asked && w.now-w.lastServed >= w.batchDelay
	if served {
		w.asked, w.lastServed = false, w.now
	}
	if waiting := c.NumPending(); periodic || served {
		w.mainPass(periodic)
		w.changed = w.changed || c.NumPending() < waiting || periodic && waiting > 0
	}
	if !w.builtin && w.changed && w.now-w.lastPass >= w.interval {
		w.changed, w.lastPass = false, w.now
		w.backfillPass()
	}
	c.WakeAt(w.at(w.now + 1))
}

func (w *twin) nodes(keep func(node int) bool) nodeSet {
	set := make(nodeSet, w.c.Free().Len())
	for node := range set {
		set[node] = keep(node)
	}
	return set
}

func (w *twin) partition(j *sim.Job) nodeSet {
	all := w.c.Hardware().Partitions
	return w.nodes(func(node int) bool { return len(all) == 0 || slices.Contains(all[j.Demand().Partition()].Nodes, node) })
}

func (w *twin) clean(within nodeSet) nodeSet {
	set := slices.Clone(within)
	for _, r := range w.c.Running() {
		if at, _ := w.Deadline(r); at <= w.c.Now() {
			for _, s := range r.Allocation() {
				set[s.Node] = false
			}
		}
	}
	return set
}

func (w *twin) young(j *sim.Job) bool { return w.now-w.unix(j.Submit()) < w.minAgeReserve }

func (w *twin) mainPass(whole bool) {
	open := w.nodes(func(int) bool { return true })
	closed, looked, depth, started := map[int]bool{}, map[int]int{}, 0, 0
	for j := range w.c.Pending() {
		p := j.Demand().Partition()
		if closed[p] || w.partitionDepth > 0 && looked[p] == w.partitionDepth {
			continue
		}
		if depth++; !whole && depth > w.queueDepth || w.maxMain > 0 && started == w.maxMain {
			return
		}
		looked[p]++
		if a := w.selectNodes(j, w.c.Free(), w.clean(open)); a != nil {
			w.c.Start(j, a)
			started++
		} else if !w.young(j) {
			closed[p] = true
			own := w.partition(j)
			open = w.nodes(func(node int) bool { return open[node] && !own[node] })
		}
	}
}

func (w *twin) selectNodes(j *sim.Job, free *sim.Pool, among nodeSet) (a sim.Allocation) {
	d, hardware := j.Demand(), w.c.Hardware().Nodes
	for _, part := range d.Parts() {
		byCPUs := part.Each.GPUs == 0 && part.Each.CPUs > 0
		size := func(run []int) (sum int) {
			for _, node := range run {
				if sum++; byCPUs {
					sum += int(free.Free(node).CPUs) - 1
				}
			}
			return sum
		}
		for left := part.Nodes; left > 0; {
			var runs [][]int
			for node := range among {
				if !among[node] || a.Has(node) || !free.Holds(node, d, part.Each) {
					continue
				}
				if n := len(runs) - 1; n >= 0 && runs[n][len(runs[n])-1] == node-1 && hardware[node-1].Weight == hardware[node].Weight {
					runs[n] = append(runs[n], node)
				} else {
					runs = append(runs, []int{node})
				}
			}
			if runs == nil {
				return nil
			}
			rank := func(run []int) []int {
				if len(run) >= left {
					return []int{hardware[run[0]].Weight, 0, size(run)}
				}
				return []int{hardware[run[0]].Weight, 1, -size(run)}
			}
			run := slices.MinFunc(runs, func(x, y []int) int { return slices.Compare(rank(x), rank(y)) })
			if byCPUs && len(d.Parts()) == 1 && part.Nodes == 1 {
				run = []int{slices.MinFunc(run, func(x, y int) int { return cmp.Compare(free.Free(x).CPUs, free.Free(y).CPUs) })}
			}
			for _, node := range run[:min(left, len(run))] {
				a, left = free.Claim(a, node, d, part.Each), left-1
			}
		}
	}
	return a
}

func (w *twin) earliestFit(j *sim.Job, among nodeSet) (seconds, sim.Allocation) {
	if a := w.selectNodes(j, w.c.Free(), w.clean(among)); a != nil {
		return w.now, a
	}
	running, free := w.c.Running(), w.c.Free().Clone()
	slices.SortStableFunc(running, func(a, b *sim.Job) int { return cmp.Compare(w.end(a), w.end(b)) })
	var base, last seconds
	width, open := seconds(30), false
	for i, r := range running {
		if slices.ContainsFunc(r.Allocation(), func(s sim.Share) bool { return among[s.Node] }) {
			free.Give(r.Allocation())
			if last, open = w.end(r), true; base == 0 {
				base = last + 30 - last%30
			}
			if i+1 < len(running) && w.end(running[i+1]) <= base+width {
				continue
			}
		} else if !open || i+1 < len(running) {
			continue
		}
		if a := w.selectNodes(j, free, among); a != nil {
			if last <= w.now {
				last = max(last+w.killWait+w.overTimeLimit, w.now+1)
			}
			return last, a
		}
		for open = false; i+1 < len(running) && w.end(running[i+1]) > base+width; {
			width += cmp.Or(w.windowLinear, width)
		}
	}
	return 0, nil
}

func (w *twin) candidates(plan []slot, j *sim.Job, trial seconds) (left nodeSet, retry seconds) {
	own := w.partition(j)
	left = own
	for i, s := range plan {
		if s.end <= trial {
			continue
		}
		next := w.nodes(func(node int) bool { return left[node] && s.free[node] })
		for node := range next {
			if retry == 0 && i+1 < len(plan) && own[node] && plan[i+1].free[node] && !next[node] {
				retry = s.end
			}
		}
		if s.begin > trial+w.limit(j) {
			break
		}
		left = next
	}
	return left, retry
}

type twinPass struct {
	plan                  []slot
	made, tested, started int
	counts                map[string]int
	full                  bool
}

func (w *twin) floor(t seconds) seconds { return t / w.resolution * w.resolution }

func (w *twin) backfillPass() {
	p := &twinPass{made: 1, counts: map[string]int{}}
	p.plan = []slot{{w.floor(w.now), w.floor(w.now + w.window), w.nodes(func(int) bool { return true })}}
	for j := range w.c.Pending() {
		if p.full || p.tested == w.maxTest || w.maxStart > 0 && p.started == w.maxStart {
			return
		}
		caps := map[string]int{
			"user " + j.User(): w.maxUser, "association " + j.User() + j.Account(): w.maxAssociation,
			fmt.Sprint("partition ", j.Demand().Partition()): w.maxPartition, fmt.Sprint("both ", j.User(), j.Demand().Partition()): w.maxUserPartition,
		}
		hidden := false
		for key, most := range caps {
			hidden = hidden || most > 0 && p.counts[key] == most
		}
		if hidden {
			continue
		}
		for key := range caps {
			p.counts[key]++
		}
		w.tryJob(p, j)
	}
}

func (w *twin) tryJob(p *twinPass, j *sim.Job) {
	needed, counted := 0, false
	for _, part := range j.Demand().Parts() {
		needed += part.Nodes
	}
	for trial := w.now; ; {
		among, retry := w.candidates(p.plan, j, trial)
		var start seconds
		var a sim.Allocation
		if len(slices.DeleteFunc(slices.Clone(among), func(in bool) bool { return !in })) >= needed {
			if start, a = w.earliestFit(j, among); !counted {
				p.tested, counted = p.tested+1, true
			}
		}
		if a != nil && start < trial {
			start, w.changed = trial, true
		}
		key := fmt.Sprint("reserved ", j.Demand().Partition())
		from := w.floor(start)
		to := max(w.floor(start+w.limit(j)), from+w.resolution)
		switch {
		case a != nil && start == w.now:
			w.c.Start(j, a)
			p.started, w.changed = p.started+1, true
			return
		case retry != 0 && (a == nil || start > retry):
			trial = retry
		case a == nil || start > w.now+w.window || w.young(j) || w.partitionReserve > 0 && p.counts[key] == w.partitionReserve:
			return
		case slices.ContainsFunc(p.plan, func(s slot) bool {
			return s.begin < to && s.end > from && slices.ContainsFunc(a, func(share sim.Share) bool { return !s.free[share.Node] })
		}):
			trial = start
		default:
			if p.full = p.made >= w.planSlots; !p.full {
				p.reserve(a, from, to)
				p.counts[key]++
			}
			return
		}
	}
}

func (p *twinPass) reserve(a sim.Allocation, from, to seconds) {
	var plan []slot
	for _, s := range p.plan {
		edges := slices.Compact([]seconds{s.begin, min(max(from, s.begin), s.end), min(max(to, s.begin), s.end), s.end})
		p.made += len(edges) - 2
		for i := range len(edges) - 1 {
			piece := slot{edges[i], edges[i+1], slices.Clone(s.free)}
			for _, share := range a {
				piece.free[share.Node] = piece.free[share.Node] && (piece.begin < from || piece.begin >= to)
			}
			if n := len(plan) - 1; n >= 0 && slices.Equal(plan[n].free, piece.free) {
				plan[n].end = piece.end
			} else {
				plan = append(plan, piece)
			}
		}
	}
	p.plan = plan
}

func randomParameters(seed uint64) map[string]string {
	r := rng.Stream(seed, "parameters")
	parameters := map[string]string{"phase": fmt.Sprint(r.IntN(100))}
	for _, choice := range [][]string{
		{"bf_interval", "7", "100", "-1"}, {"bf_window", "10", "60"}, {"bf_window", "20", "120"}, {"bf_resolution", "1", "25", "300"},
		{"bf_window_linear", "45", "600"}, {"bf_max_job_test", "3", "10"}, {"bf_max_job_test", "5", "20"}, {"bf_node_space_size", "6", "100"},
		{"bf_max_job_start", "1"}, {"bf_max_job_user", "2"}, {"bf_max_job_part", "5"}, {"bf_max_job_assoc", "2"},
		{"bf_max_job_user_part", "2"}, {"bf_job_part_count_reserve", "2"}, {"bf_min_age_reserve", "200"},
		{"batch_sched_delay", "0", "20"}, {"sched_interval", "11", "200"}, {"default_queue_depth", "2"},
		{"partition_job_depth", "2"}, {"sched_max_job_start", "1"}, {"OverTimeLimit", "1"}, {"KillWait", "0", "100"},
	} {
		if r.IntN(7) == 0 {
			parameters[choice[0]] = choice[1+r.IntN(len(choice)-1)]
		}
	}
	return parameters
}

func TestAgreesWithNaiveTwin(t *testing.T) {
	const cases = 400
	for part := range uint64(2) {
		t.Run(fmt.Sprint(part), func(t *testing.T) {
			t.Parallel()
			for seed := part; seed < cases; seed += 2 {
				c, parameters := simtest.Random(seed), randomParameters(seed)
				var work time.Duration // the twin's cost grows with the time simulated
				for i := range c.Jobs {
					if work += c.Jobs[i].Duration; work > 8*time.Hour {
						c.Jobs = c.Jobs[:i]
						break
					}
				}
				policy, err := New(parameters)
				require.NoError(t, err)
				policy.fewDemands = int(seed / 2 % 2 * 64)
				epoch := 1_700_000_000 + int64(seed)
				want, err := c.Replay(sim.Config{Policy: &twin{settings: policy.settings}, Epoch: epoch})
				require.NoError(t, err)
				got, err := c.Replay(sim.Config{Policy: policy, Epoch: epoch})
				require.NoError(t, err, "seed %d", seed)
				require.NoError(t, simtest.Same(want, got), "seed %d, %v", seed, parameters)
				require.NoError(t, c.Verify(got), "seed %d", seed)
			}
		})
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	simtest.Conform(t, func() sim.Policy {
		policy, err := New(nil)
		require.NoError(t, err)
		return policy
	}, nil)
}
