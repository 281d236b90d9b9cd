package slurm

import (
	"math"
	"time"

	"dryrack.example/dryrack/models"
)

// seconds is the unit of all Slurm's times. An instant is in Unix seconds.
type seconds int64

const (
	minute  seconds = 60
	year            = 365 * 24 * 60 * minute
	century         = 100 * year
	never   seconds = math.MaxInt64 / 2
)

// clock converts between the run's time and the controller's.
type clock struct {
	epoch seconds
	// started is when the controller started, from which its timers count.
	started seconds
}

// tick returns the first whole second from t on.
func (k clock) tick(t models.Time) seconds { return k.epoch + wholeSeconds(time.Duration(t)) }

func (k clock) time(t seconds) models.Time {
	if t-k.epoch > seconds(models.Unlimited/time.Second) {
		return models.Never
	}
	return models.Time(t-k.epoch) * models.Time(time.Second)
}

// next returns the first time from t on at which a timer of that period fires.
func (k clock) next(t, period seconds) seconds { return k.started + roundUp(t-k.started, period) }

// plannedLimit rounds a limit up to whole minutes. No limit is planned as a year.
func plannedLimit(limit time.Duration) seconds {
	if limit == models.Unlimited {
		return year
	}
	return roundUp(wholeSeconds(limit), minute)
}

func wholeSeconds(d time.Duration) seconds {
	if d%time.Second != 0 {
		return seconds(d/time.Second) + 1
	}
	return seconds(d / time.Second)
}

func roundUp(t, step seconds) seconds { return (t + step - 1) / step * step }

// phaseOf returns how long before the first submission the controller started. Each seed is 109 s on from the last.
// That is prime, and near the golden section of 30 s and of 5 min, so a few seeds in a row cover the timers' cycles evenly.
func phaseOf(seed uint64) seconds {
	const step, cycle = 109, 3600
	return seconds(seed % cycle * step % cycle)
}
