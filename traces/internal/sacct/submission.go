package sacct

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/depend"
	"dryrack.example/dryrack/models"
)

// submission is what SubmitLine says about a job's shape.
type submission struct {
	gpuType   string
	wantsGPUs bool
	// spreads says that it gives a total of GPUs or tasks, and fixesNodes that it also says how they lie.
	spreads, fixesNodes bool
	fixesTasks          bool
}

// submission reads SubmitLine into w. A column, where there is one, knows better: the job may have been changed since.
func (p *parser) submission(w *row) (s submission) {
	line := p.values[fieldSubmitLine]
	first, rest, _ := strings.Cut(line, " ")
	program := programOf(first)
	if program == "" {
		return s
	}
	if parts := strings.Split(rest, " : "); w.id.mark == '+' {
		rest = parts[min(w.id.index, len(parts)-1)]
	}
	w.options.Interactive = program != "sbatch"
	for name, value := range optionsIn(strings.Fields(rest), w.options.Name) {
		if !s.shape(name, value) && !p.option(w, name, value) {
			p.unmodelled("--" + name + " with a value that could not be read")
		}
	}
	w.options.OpenTasks = s.wantsGPUs && !s.fixesTasks
	return s
}

// shape takes an option that bears on the job's size, and reports whether this is one.
func (s *submission) shape(name, value string) bool {
	gpus := func(list string) (total int64) {
		for item := range strings.SplitSeq(list, ",") {
			if name, model, n := parseGRES(item); name == "gpu" && n > 0 {
				s.gpuType, s.wantsGPUs, total = cmp.Or(model, s.gpuType), true, total+n
			}
		}
		return total
	}
	switch name {
	case "gpus":
		s.spreads = gpus("gpu:"+value) > 1 || s.spreads
	case "ntasks":
		n, _ := whole(value)
		s.spreads, s.fixesTasks = s.spreads || n > 1, s.fixesTasks || n == 1
	case "gpus-per-task":
		gpus("gpu:" + value)
	case "gpus-per-node", "gpus-per-socket":
		gpus("gpu:" + value)
		s.fixesNodes = true
	case "gres":
		s.fixesNodes = gpus(value) > 0 || s.fixesNodes
		return !strings.Contains(value, "shard") && !strings.Contains(value, "mps")
	case "nodes", "ntasks-per-node", "tasks-per-node":
		s.fixesNodes, s.fixesTasks = true, s.fixesTasks || name != "nodes"
	default:
		return false
	}
	return true
}

// option takes any other option, and reports whether its value could be read.
func (p *parser) option(w *row, name, value string) bool {
	o := &w.options
	switch name {
	case "dependency":
		list, err := depend.Parse(value)
		if err != nil {
			return false
		}
		o.Dependency = list.String()
	case "array":
		o.Throttle = cmp.Or(o.Throttle, throttleOf(value))
	case "nice":
		n, err := strconv.ParseInt(cmp.Or(value, "100"), 10, 32)
		if err != nil {
			return false
		}
		o.Nice = int(n)
	case "begin":
		return p.begin(w, value)
	case "partition":
		// The column has the one in which the job started.
		if was := w.request.Partition; was == "" || slices.Contains(strings.Split(value, ","), was) {
			w.request.Partition = value
		}
	case "nodelist", "exclude":
		if strings.Contains(value, "/") || countHosts(value) == 0 {
			return value == ""
		}
		if name == "exclude" {
			o.Exclude = value
		} else {
			o.Only = value
		}
	case "time-min":
		least, err := parseSpan(value, time.Minute)
		if least = (min(least, longest) + time.Minute - 1).Truncate(time.Minute); err == nil && (least < w.limit || w.limit == 0) {
			o.MinLimit = least
		}
		return err == nil
	case "exclusive":
		if o.Exclusive = value == ""; value != "" {
			p.unmodelled("--exclusive=user, mcs or topo")
		}
	case "mem":
		size, err := parseMemory(value)
		o.AllMemory = err == nil && size == 0
	case "no-requeue", "requeue":
		o.NoRequeue = name == "no-requeue"
	case "kill-on-invalid-dep":
		o.KillInvalid = strings.EqualFold(value, "yes")
	default:
		p.otherOption(w, name, value)
	}
	return true
}

func (p *parser) otherOption(w *row, name, value string) {
	unlessColumn := func(f field, to *string) {
		if p.values[f] == "" {
			*to = value
		}
	}
	switch name {
	case "constraint":
		unlessColumn(fieldConstraints, &w.options.Constraint)
	case "reservation":
		unlessColumn(fieldReservation, &w.options.Reservation)
	case "qos":
		unlessColumn(fieldQOS, &w.options.QOS)
	case "account":
		unlessColumn(fieldAccount, &w.account)
	case "job-name":
		unlessColumn(fieldName, &w.options.Name)
	case "gres":
		p.unmodelled("--gres for shards or MPS")
	case "switches", "contiguous", "spread-job", "deadline", "licenses", "hold", "gres-flags", "prefer", "priority", "oversubscribe",
		"nodefile", "use-min-nodes", "immediate", "bb", "bbf", "core-spec", "thread-spec", "reboot", "segment", "tmp":
		p.unmodelled("--" + name)
	}
}

// begin reads --begin, whose relative forms count from the submission.
func (p *parser) begin(w *row, value string) bool {
	zone := cmp.Or(p.Style.Dates.Zone, time.UTC)
	at, ok := parseBegin(strings.ToLower(value), time.Unix(0, int64(w.submit)).In(zone))
	if !ok || at.Unix() > noValue {
		return false
	}
	if p.Style.Dates.Zone == nil && !p.textDates() && !strings.HasPrefix(strings.ToLower(value), "now") {
		p.remark("--begin gives a local time, which is taken as UTC: pass the cluster's --timezone")
	}
	if at.Unix() > int64(w.submit.Seconds()) {
		w.options.Begin = models.Time(at.UnixNano())
	}
	return true
}

// parseBegin reads the forms of time that sbatch's manual gives, in lower case.
func parseBegin(s string, now time.Time) (time.Time, bool) {
	if offset, ok := strings.CutPrefix(s, "now"); ok {
		d, err := parseSpan(strings.TrimPrefix(offset, "+"), time.Second)
		return now.Add(min(d, longest)), err == nil
	}
	day := func(later int, clock time.Time) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+later, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
	}
	if later := slices.Index([]string{"today", "tomorrow"}, s); later >= 0 {
		return day(later, time.Time{}), true
	}
	s = strings.ToUpper(cmp.Or(map[string]string{"midnight": "00:00", "elevenses": "11:00", "noon": "12:00", "fika": "15:00", "teatime": "16:00"}[s], s))
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM"} {
		if clock, err := time.Parse(layout, s); err == nil && day(0, clock).Before(now) {
			return day(1, clock), true
		} else if err == nil {
			return day(0, clock), true
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "01/02/06-15:04:05", "01/02/06-15:04", "01/02/06", "010206"} {
		if at, err := time.ParseInLocation(layout, s, now.Location()); err == nil {
			return at, true
		}
	}
	return now, false
}
