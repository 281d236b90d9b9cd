package traces

import (
	"cmp"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// scale is a fraction, so that "1/0.6" multiplies times by exactly 0.6.
type scale struct{ above, below int64 }

func parseScale(text string) (s scale, err error) {
	const one, most = 1_000_000_000, 1_000_000
	if text == "" {
		return s, nil
	}
	above, below, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), "x"), "/")
	if s.above, err = quantity.Scaled(strings.TrimSpace(above), one); err == nil {
		s.below, err = quantity.Scaled(cmp.Or(strings.TrimSpace(below), "1"), one)
	}
	if err != nil || s.above == 0 || s.below == 0 || s.above/s.below > most || s.below/s.above > most {
		return s, fmt.Errorf("the load scale %s is not a factor from 0.000001 to 1,000,000: write 1.5 for half as much load again", textfile.Quote(text))
	}
	return s, nil
}

// shrink divides d by s, rounding down to grain.
func (s scale) shrink(d, grain time.Duration) time.Duration {
	high, low := bits.Mul64(uint64(d), uint64(s.below))
	if high >= uint64(s.above)/2 {
		return time.Duration(models.Never)
	}
	quotient, _ := bits.Div64(high, low, uint64(s.above))
	return time.Duration(quotient).Truncate(grain)
}

// ScaleLoad makes the jobs arrive that many times as fast, as Options.LoadScale does. Sources made before must not be used again.
func (t *Trace) ScaleLoad(factor string) error {
	s, err := parseScale(factor)
	if err != nil || s.above == s.below || t.Info.Jobs == 0 {
		return err
	}
	// Whole seconds stay whole, as Slurm's are, and as other simulators make them.
	first, grain := t.first, time.Second
	var longest time.Duration
	if err := t.each(func(j *models.Job, _ *Record) error {
		if longest = max(longest, j.Duration); j.Submit.Sub(first)%time.Second != 0 {
			grain = 1
		}
		return nil
	}); err != nil {
		return err
	}
	if first.Add(s.shrink(t.last.Sub(first), grain)).Add(longest) == models.Never {
		return fmt.Errorf("the load scale %s spreads the jobs past the clock's 292 years: raise it", factor)
	}
	recorded := t.Info.RecordedMeanWait != nil
	if err := t.rewrite(false, func(j *models.Job, _ *Record) bool {
		move(j, first.Add(s.shrink(j.Submit.Sub(first), grain)))
		return true
	}); err != nil {
		return err
	}
	text := fmt.Sprintf("The load is scaled by %s: the times between submissions are divided by that, and run times are kept.", factor)
	if recorded {
		text += " The recorded starts no longer apply."
	}
	t.Info.Changes, t.Info.LogBegin, t.Info.LogEnd = append(t.Info.Changes, text), 0, t.last
	return nil
}

// move submits j at another time, and moves its other moments along.
func move(j *models.Job, submit models.Time) {
	shift := func(t *models.Time) {
		if *t != 0 && *t != models.Never {
			*t = max(submit.Add(max(t.Sub(j.Submit), 0)), 1)
		}
	}
	if j.Options != nil {
		shift(&j.Options.Begin)
	}
	if j.Fate != nil {
		shift(&j.Fate.Cancel)
	}
	if j.Training != nil {
		shift(&j.Training.Deadline)
	}
	j.Submit = submit
}
