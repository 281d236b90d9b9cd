package findings

import (
	"fmt"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/models"
)

// Clock writes a run's times for a person.
type Clock struct {
	// Dated says that the times are known as dates: Epoch is then the Unix time of their zero.
	Dated bool
	Epoch int64
	Zone  *time.Location
}

// Format writes t as a date or, if the trace has none, as Slurm writes a time elapsed.
func (c Clock) Format(t models.Time) string {
	s := int64(t) / int64(time.Second)
	if c.Dated {
		return time.Unix(c.Epoch+s, 0).In(c.Zone).Format(time.DateTime)
	}
	const day = 24 * 60 * 60
	text := fmt.Sprintf("%02d:%02d:%02d", s%day/3600, s%3600/60, s%60)
	if s >= day {
		return fmt.Sprintf("%d-%s", s/day, text)
	}
	return text
}

// At is Format for a time in seconds.
func (c Clock) At(seconds results.Figure) string {
	return c.Format(models.Time(seconds) * models.Time(time.Second))
}
