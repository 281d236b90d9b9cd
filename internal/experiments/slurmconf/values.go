package slurmconf

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// The readers below give zero for an empty value.

func unlimited(value string) bool { return among(value, "UNLIMITED", "INFINITE", "-1") }

var suffixed = lazy.Regexp(`^\d+[kKmMgGtTpP]?$`)

// count reads a whole number, which may end in K, M and so on for powers of 1024.
func (r *report) count(p pair, most int64) int64 {
	if p.value == "" {
		return 0
	}
	if !suffixed().MatchString(p.value) {
		r.check(p, errors.New("is not a whole number of 0 or more: write digits only"))
		return 0
	}
	n, err := quantity.Bytes(p.value, 1)
	if err != nil || n > most {
		r.check(p, errors.New("is too large: the most is "+quantity.Commas(most)))
		return 0
	}
	return n
}

func (r *report) number(p pair) int { return int(r.count(p, math.MaxUint32)) }

// megabytes reads a size whose bare unit is Slurm's megabyte. No limit is zero.
func (r *report) megabytes(p pair) models.Bytes {
	if p.value == "" || unlimited(p.value) {
		return 0
	}
	const most = 1 << 50
	n, err := quantity.Bytes(p.value, int64(models.MiB))
	if err == nil && n > most {
		err = quantity.ErrTooLarge
	} else if err == nil && strings.ContainsAny(p.value, ".,") && strings.Trim(p.value, "0123456789.,") == "" { // 256.000 may be thousands
		err = errors.New("is not whole megabytes: write digits only")
	}
	if r.check(p, err); err != nil {
		return 0
	}
	return models.Bytes(n)
}

var slurmTime = lazy.Regexp(`^(?:(\d{1,6})-)?(\d{1,9})(?::(\d{1,9}))?(?::(\d{1,9}))?$`)

// span reads Slurm's form of a time, in which a bare number is minutes and 10:00 is ten minutes.
func (r *report) span(p pair) time.Duration {
	if p.value == "" || among(p.value, "NONE") {
		return 0
	} else if unlimited(p.value) {
		return models.Unlimited
	}
	m := slurmTime().FindStringSubmatch(p.value)
	if m == nil {
		r.check(p, errors.New("is not a time: write minutes, MM:SS, HH:MM:SS, DAYS-HH, DAYS-HH:MM:SS or UNLIMITED"))
		return 0
	}
	units := []int64{86400, 3600, 60, 1}
	if m[1] == "" && m[4] == "" {
		units = []int64{0, 60, 1, 0}
	}
	var seconds int64
	for i, unit := range units {
		n, _ := strconv.ParseInt(m[i+1], 10, 64) // digits, or nothing
		seconds += n * unit
	}
	if seconds > 100*365*86400 { // a way of writing no limit, which nanoseconds could not hold
		return models.Unlimited
	}
	return time.Duration(seconds) * time.Second
}

// timeLimit reads a span that Slurm rounds up to whole minutes. No limit is zero.
func (r *report) timeLimit(p pair) time.Duration {
	d := r.span(p)
	if d == models.Unlimited {
		return 0
	}
	return (d + time.Minute - 1).Truncate(time.Minute)
}

// seconds reads a span whose bare unit is the second.
func (r *report) seconds(p pair) time.Duration {
	if strings.Contains(p.value, ":") {
		return r.span(p)
	} else if p.value == "-1" {
		return 0
	}
	return time.Duration(r.number(p)) * time.Second
}

func (r *report) yes(p pair) bool {
	if p.value != "" && !among(p.value, "YES", "NO", "TRUE", "FALSE", "UP", "DOWN", "1", "0") {
		r.check(p, errors.New("is not YES or NO"))
	}
	return among(p.value, "YES", "TRUE", "UP", "1")
}

// choice returns the one of choices that p names.
func (r *report) choice(p pair, choices ...string) string {
	found := spelling(p.value, choices)
	if found == "" && p.value != "" {
		r.failf(p.where, "%w", suggest.Unknown(p.key, p.value, choices))
	}
	return found
}

func (r *report) hosts(p pair) []string {
	if r.err != nil { // a long list is slow to expand, and no longer needed
		return nil
	}
	names, err := hostlist.Expand(p.value, models.MaxNodes)
	if err != nil {
		r.failf(p.where, "%s: %w", p.key, err)
	} else if strings.Contains(p.value, "=") {
		r.check(p, errors.New("has a name with = in it: look for a misplaced quote or a missing space"))
	}
	r.spend(p, len(names))
	return names
}

// spend counts the nodes that p stands for, as a few short lines could otherwise fill any memory.
func (r *report) spend(p pair, nodes int) {
	const mostNamed = 16 * models.MaxNodes
	if r.named += nodes; r.named > mostNamed {
		r.failf(p.where, "with this line, the lists of nodes come to over %s names: check their ranges, and remove what is repeated", quantity.Commas(mostNamed))
	}
}

func (l *loader) preemptMode(p pair) (mode models.PreemptMode) {
	for _, word := range words(p.value) {
		switch l.choice(p.with(word), "OFF", "REQUEUE", "CANCEL", "SUSPEND", "GANG", "WITHIN", "PRIORITY", "CLUSTER") {
		case "OFF":
			mode = models.PreemptOff
		case "REQUEUE":
			mode = models.PreemptRequeue
		case "CANCEL":
			mode = models.PreemptCancel
		case "SUSPEND":
			mode = models.PreemptSuspend
		case "GANG":
			l.unmodelled("PreemptMode GANG", p.with(word), "gang scheduling lets jobs that share resources take turns; here jobs never share them")
		case "WITHIN", "PRIORITY":
			l.unmodelled("PreemptMode "+strings.ToUpper(word), p.with(word), "Slurm compares jobs' priorities to decide who may be preempted; here only tiers and Preempt lists count")
		}
	}
	return mode
}
