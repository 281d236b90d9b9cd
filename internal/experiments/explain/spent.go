package explain

import (
	"errors"
	"io/fs"
	"slices"

	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/sim"
)

// spent fills in where x's job spent its time, if the run modelled that.
func spent(folder string, x *findings.Explanation) error {
	x.Recorded, x.Spent = unknown(), []findings.Spent{}
	err := scanFile(folder, effects.JobsFile, func(r *row) {
		if r.text("job_id") != x.JobID {
			return
		}
		x.Model, x.Recorded = r.text("model"), r.figure("recorded")
		if slices.Contains(r.header, "kind") { // earlier runs lack it
			x.Kind = r.text("kind")
		}
		for cause := range sim.NewCosts() {
			s := findings.Spent{Cause: sim.Cause(cause).String()}
			if s.Seconds = r.figure(s.Cause); slices.Contains(r.header, "best_"+s.Cause) {
				s.Best = r.figure("best_" + s.Cause)
			}
			if s.Seconds > 0 || s.Best > 0 {
				x.Spent = append(x.Spent, s)
			}
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
