package explain

import (
	"cmp"
	"slices"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/runfiles"
	"dryrack.example/dryrack/sim"
)

// Waiting totals the waiting of the run in folder, whose summary is s.
func Waiting(folder string, s *results.Summary) (*findings.Waiting, error) {
	w := &findings.Waiting{
		Reasons: totals(s.WaitByReason).list(), Longest: []findings.Obstacle{},
		Utilization: s.ArrivalUtilization, OfferedLoad: s.OfferedLoad,
	}
	for _, class := range s.BySize {
		w.Jobs += class.Jobs
	}
	for _, r := range w.Reasons {
		switch w.Wait += r.Seconds; r.Reason {
		case sim.Resources.String(), sim.CPUsOrMemory.String():
			w.Hardware += r.Seconds
		case sim.Dependency.String(), sim.BeginTime.String(), sim.BeforeRun.String():
			w.Neither += r.Seconds
		default:
			w.Tuning += r.Seconds
		}
	}
	w.Hardware, w.Tuning, w.Neither = w.Hardware/w.Wait, w.Tuning/w.Wait, w.Neither/w.Wait
	return w, scanFile(folder, runfiles.Jobs, func(r *row) {
		wait := r.figure("start") - r.figure("submit")
		if n := len(w.Longest); !(wait > 0) || n == mostObstacles && wait <= w.Longest[n-1].Seconds {
			return
		}
		o := r.obstacle()
		o.Seconds, w.Longest = wait, w.Longest[:min(len(w.Longest), mostObstacles-1)]
		w.Longest = append(w.Longest, o)
		slices.SortStableFunc(w.Longest, func(a, b findings.Obstacle) int { return cmp.Compare(b.Seconds, a.Seconds) })
	})
}
