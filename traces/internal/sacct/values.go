package sacct

import (
	"errors"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/dates"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// noValue and the number after it are what Slurm stores for "not set" and "infinite".
const noValue = 1<<32 - 2

// longest is more than any run or limit, and keeps sums of times from overflowing.
const longest = 100 * 365 * quantity.Day

// parseMoment reads a date or a Unix time. It returns 0 for none.
func parseMoment(s string, p *dates.Parser) (models.Time, error) {
	if s == "" || strings.EqualFold(s, "Unknown") || strings.EqualFold(s, "None") || s == "N/A" {
		return 0, nil
	}
	const year1980 = 315_532_800
	switch n, ok := whole(s); {
	case !ok || len(s) == len("20240304093000"):
		t, err := p.Parse(s)
		if errors.Is(err, dates.ErrNotDate) {
			err = errors.New("is not a date or a Unix time: " + exportAgain)
		}
		return models.Time(t), err
	case n == 0 || n == noValue || n == noValue+1:
		return 0, nil
	case n > noValue || n < year1980:
		return 0, errors.New("is not a Unix time in seconds: " + exportAgain)
	default:
		return models.Time(n) * models.Time(time.Second), nil
	}
}

func isUnlimited(s string) bool {
	return strings.EqualFold(s, "UNLIMITED") || strings.EqualFold(s, "INFINITE")
}

// isNoLimit reports whether s is one of the words that stand for a length of time.
func isNoLimit(s string) bool {
	return isUnlimited(s) || strings.EqualFold(s, "Partition_Limit") || strings.EqualFold(s, "INVALID")
}

// parseSpan reads Slurm's [days-][hours:]minutes:seconds, or a number of units if those are not 0.
func parseSpan(s string, unit time.Duration) (time.Duration, error) {
	switch n, bare := whole(s); {
	case isUnlimited(s) || bare && n == noValue+1:
		return models.Unlimited, nil
	case s == "" || isNoLimit(s) || bare && n == noValue:
		return 0, nil
	case strings.Count(s, ":") == 1 && !strings.Contains(s, "-"):
		s = "0:" + s
	case unit == 0 && !strings.ContainsAny(s, ":-"):
		return 0, errors.New("is not a length of time such as 01:30:00 or 2-12:00:00")
	}
	d, err := quantity.Duration(s, max(unit, time.Second))
	if err == nil && d > longest {
		err = quantity.ErrTooLarge
	}
	return d, err
}

var states = [...]struct {
	name, code string
	phase      phase
	ending     models.Ending
}{
	{"COMPLETED", "CD", ended, models.Completed}, {"FAILED", "F", ended, models.Failed},
	{"CANCELLED", "CA", ended, models.Cancelled}, {"TIMEOUT", "TO", ended, models.TimedOut},
	{"PENDING", "PD", pending, models.Unended}, {"RUNNING", "R", running, models.Unended},
	{"OUT_OF_MEMORY", "OOM", ended, models.OutOfMemory}, {"NODE_FAIL", "NF", ended, models.NodeFailed},
	{"PREEMPTED", "PR", ended, models.Preempted}, {"REQUEUED", "RQ", ended, models.Requeued},
	{"RESIZING", "RS", resized, models.Completed}, {"SUSPENDED", "S", running, models.Unended},
	{"BOOT_FAIL", "BF", ended, models.NodeFailed}, {"DEADLINE", "DL", ended, models.Cancelled},
	{"REVOKED", "RV", ended, models.Cancelled}, {"COMPLETING", "CG", running, models.Unended},
	{"CONFIGURING", "CF", running, models.Unended}, {"SPECIAL_EXIT", "SE", ended, models.Requeued},
	{"REQUEUE_HOLD", "RH", ended, models.Requeued}, {"REQUEUE_FED", "RF", ended, models.Requeued},
	{"LAUNCH_FAILED", "LF", ended, models.Failed},
}

// parseState reads a state, which may say who cancelled the job or be cut short with a plus.
func parseState(s string) (phase, models.Ending, bool) {
	s, cut := strings.CutSuffix(s, "+")
	s, _, _ = strings.Cut(s, " ")
	for _, state := range &states {
		if strings.EqualFold(s, state.name) || s == state.code || cut && len(s) > 3 && strings.HasPrefix(state.name, s) {
			return state.phase, state.ending, true
		}
	}
	return 0, 0, false
}

// parseCount reads a number up to most. sacct writes 1,024 as 1K, and a waiting job's range of nodes as 2-4.
func parseCount(s string, most int64) (int64, error) {
	if low, _, isRange := strings.Cut(s, "-"); isRange && low != "" {
		s = low
	}
	if strings.HasSuffix(s, "K") || strings.HasSuffix(s, "M") {
		n, err := quantity.Bytes(s, 1)
		if err != nil || n > most {
			return 0, errors.New("is not a count, or is too large")
		}
		return n, nil
	}
	return quantity.Count(s, 0, most)
}

// parseMemory reads a size, in MiB unless it has a unit. Of one that sacct has rounded, it returns
// the least that is possible: a job that took a whole node's memory must still fit that node.
func parseMemory(s string) (models.Bytes, error) {
	n, err := quantity.Bytes(s, int64(models.MiB))
	if err == nil && n > int64(models.MaxMemory) {
		err = quantity.ErrTooLarge
	}
	_, decimals, _ := strings.Cut(s, ".")
	if len(decimals) == len("72G") && decimals[:2] != "00" && decimals[:2] != "50" {
		n -= quantity.SizeUnit(strings.ToLower(decimals[2:])) / 200
		n = (n + int64(models.MiB) - 1) / int64(models.MiB) * int64(models.MiB)
	}
	return models.Bytes(n), err
}
