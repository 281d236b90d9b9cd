package format

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
)

// Heed records that the reader goes by the option of that flag.
func (r *Reading) Heed(flag string) {
	if !slices.Contains(r.Heeded, flag) {
		r.Heeded = append(r.Heeded, flag)
	}
}

// Guessf announces a unit that had to be guessed.
func (r *Reading) Guessf(format string, args ...any) {
	r.Guesses = append(r.Guesses, fmt.Sprintf(format, args...))
}

// End gives j the ending that a trace's word stands for, if states are wanted and it is one of the usual words.
func (r *Reading) End(j *models.Job, word string) {
	if !r.WantsStates {
		return
	}
	r.Heed("states")
	if ending, ok := ParseEnding(word); ok {
		j.Fate = &models.Fate{Ending: ending}
	} else {
		j.Fate = &models.Fate{Ending: models.Unended}
	}
}

// ParseEnding reads the name that Slurm, Philly or Alibaba gives a state, in any case.
func ParseEnding(s string) (models.Ending, bool) {
	switch s, _, _ = strings.Cut(strings.ToUpper(s), " "); s {
	case "PASS", "TERMINATED", "SUCCEEDED":
		return models.Completed, true
	case "CANCELED", "KILLED":
		return models.Cancelled, true
	case "PENDING":
		return models.Unended, true
	}
	for e := models.Completed; e <= models.Unended; e++ {
		if s == e.String() {
			return e, true
		}
	}
	return models.Completed, false
}

// Ran sets j's run time from its recorded start and end. It returns its wait, or a reason to skip it.
func Ran(t *table.Table, j *models.Job, start, end table.Column) (wait time.Duration, skip string) {
	if !t.Given(start) || !t.Given(end) {
		return NoWait, NotWhole
	}
	began := models.Time(t.TimeAfter(start, int64(j.Submit)))
	if j.Duration = models.Time(t.TimeAfter(end, int64(began))).Sub(began); j.Duration < 0 {
		return NoWait, Backwards(began, -j.Duration, t.Dated())
	}
	return began.Sub(j.Submit), ""
}

// Backwards is the reason to skip a run that ends so long before its start.
func Backwards(start models.Time, by time.Duration, dated bool) string {
	if dated && by < time.Hour && dates.MayChange(int64(start)) {
		return "it ends before it starts, as when clocks go back for daylight saving (see --timezone)"
	}
	return "it ends before it starts"
}

// UnlessGPUs returns skip, or else NoGPUs for a job that has none.
func UnlessGPUs(j *models.Job, skip string) string {
	if skip == "" && j.GPUs == 0 {
		return NoGPUs
	}
	return skip
}

// Amount returns the thousandths in a cell whose 1 stands for unit thousandths, or 0 if it is empty.
func Amount[N ~int64](t *table.Table, c table.Column, unit int64, most N) N {
	if !t.Given(c) {
		return 0
	}
	if unit == 1000 {
		return N(t.Amount(c, int64(most)))
	}
	n := t.Amount(c, int64(most)/unit*1000) * unit
	return N(max((n+500)/1000, min(n, 1)))
}

// Memory returns the size in a cell times count, or 0 if it is empty.
func Memory(t *table.Table, c table.Column, count int) models.Bytes {
	if !t.Given(c) {
		return 0
	}
	return models.Bytes(t.Bytes(c, int64(models.MaxMemory)/int64(count))) * models.Bytes(count)
}

// Count returns the number of nodes or instances in a cell, or 0 if it is empty.
func Count(t *table.Table, c table.Column) int {
	if !t.Given(c) {
		return 0
	}
	return t.Count(c, models.MaxNodes)
}

// Label gives j a label, unless that is empty.
func Label(j *models.Job, label string) {
	if label != "" {
		j.Training = &models.Training{Label: label}
	}
}

// Deadline gives j the deadline that comes after so many seconds from its submission.
func Deadline(j *models.Job, seconds float64) error {
	const latest = 100 * 365 * quantity.Day
	if seconds > latest.Seconds() {
		return quantity.ErrTooLarge
	}
	if j.Training == nil {
		j.Training = &models.Training{}
	}
	j.Training.Deadline = max(j.Submit.Add(time.Duration(seconds*1000+0.5)*time.Millisecond), 1)
	return nil
}
