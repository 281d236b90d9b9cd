package feed

import (
	"cmp"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

// requeueDelay is how long Slurm keeps a requeued job out of the queue.
const requeueDelay = 121 * time.Second

// tie gives j the past that its record shows before From, and reports whether it had started by then.
func (s *Source) tie(j *models.Job, rec *traces.Record) bool {
	runs := attempts(rec.Runs)
	k := len(runs) - 1
	for k >= 0 && runs[k].Start >= s.From {
		k--
	}
	if k < 0 {
		return false
	}
	f, run := fate(j), runs[k]
	for _, earlier := range runs[:k] {
		s.recall(j, earlier)
	}
	if k < len(f.Earlier) && run.End <= s.From { // it is back in the queue
		s.recall(j, run)
		f.Earlier, options(j).Begin = f.Earlier[k+1:], run.End.Add(requeueDelay)
		return true
	}
	f.Earlier, f.Past = f.Earlier[min(k, len(f.Earlier)):], &models.Past{Start: max(run.Start, j.Submit)}
	if run.End > s.From || run.Ending == models.Unended {
		f.Past.Nodes = s.nodes(run.Nodes)
	}
	if f.Past.Start >= s.From { // the log has it start before its submission
		f.Past = nil
		return false
	}
	j.Resources = cmp.Or(run.Held, j.Resources)
	return true
}

// recall makes a job of its own of an attempt that ended before the run, so that fair-share charges for it.
func (s *Source) recall(j *models.Job, run traces.Run) {
	attempt := *j
	start := max(run.Start, j.Submit)
	attempt.Resources, attempt.Duration = cmp.Or(run.Held, j.Resources), run.End.Sub(start)
	attempt.Options, attempt.Fate = nil, &models.Fate{Ending: run.Ending, Past: &models.Past{Start: start}}
	if j.Options != nil {
		attempt.Options = &models.Options{QOS: j.Options.QOS, NodeNeeds: j.Options.NodeNeeds}
	}
	if attempt.Duration > 0 && run.End <= s.From {
		s.recalled = append(s.recalled, &attempt)
	}
}

// attempts joins the runs of a job that changed size.
func attempts(runs []traces.Run) []traces.Run {
	if len(runs) < 2 {
		return runs
	}
	joined := slices.Clone(runs[:1])
	for _, run := range runs[1:] {
		if last := &joined[len(joined)-1]; last.Ending == models.Completed {
			last.End, last.Ending = run.End, run.Ending
		} else {
			joined = append(joined, run)
		}
	}
	return joined
}

// nodes returns the numbers of a host list's nodes, or nil unless the cluster has them all.
func (s *Source) nodes(list string) []int {
	if s.numbers == nil {
		s.numbers = map[string]int{}
		for i := range s.Cluster.Nodes {
			s.numbers[s.Cluster.Nodes[i].Name] = i
		}
	}
	names, err := hostlist.Expand(list, len(s.Cluster.Nodes))
	if err != nil || list == "" {
		return nil
	}
	nodes := make([]int, len(names))
	for i, name := range names {
		node, known := s.numbers[name]
		if nodes[i] = node; !known {
			return nil
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
