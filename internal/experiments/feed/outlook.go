package feed

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

const (
	// Horizon is how far a forecast looks. It is past the year as which Slurm plans a job without a limit.
	Horizon = 400 * quantity.Day
	// RecentRuns is how many of a user's runs make a history.
	RecentRuns = 20
	// overrun is how much longer a job that is past its limit is taken to run: until Slurm's next check.
	overrun = 30 * time.Second
)

// outlook replaces all that a log shows after From by what could be known then.
type outlook struct {
	// history is nil if jobs are taken to run to their limits.
	history map[string][]pastRun
	all     []pastRun
}

type pastRun struct {
	end           models.Time
	length, limit time.Duration
}

// Outlook returns a source of the jobs submitted by From, as they stood then. Each that had not ended
// is given its limit as its run time or, with byHistory, what its user's runs suggest.
func (r Rules) Outlook(trace *traces.Trace, byHistory bool) (*Source, error) {
	s := r.Records(trace.Records())
	s.outlook = &outlook{}
	if !byHistory {
		return s, nil
	}
	o := s.outlook
	o.history = map[string][]pastRun{}
	for records := trace.Records(); ; {
		j, rec, err := records.Next()
		if errors.Is(err, io.EOF) || err == nil && j.Submit > r.From {
			return s, nil
		} else if err != nil {
			return nil, err
		}
		if n := len(rec.Runs); rec.Replayable && n == 1 && rec.End() <= r.From {
			run := pastRun{rec.End(), j.Duration, j.Limit}
			o.history[j.User], o.all = remember(o.history[j.User], run, RecentRuns), remember(o.all, run, 10*RecentRuns)
		}
	}
}

// Foresees reports whether s is an outlook.
func (s *Source) Foresees() bool { return s.outlook != nil }

// remember keeps the runs that ended last, in that order.
func remember(runs []pastRun, run pastRun, most int) []pastRun {
	at, _ := slices.BinarySearchFunc(runs, run.end+1, func(r pastRun, end models.Time) int { return cmp.Compare(r.end, end) })
	runs = slices.Insert(runs, at, run)
	return runs[max(len(runs)-most, 0):]
}

// Alive reports whether j, as an outlook gives it, was waiting or running at from.
func Alive(j *models.Job, from models.Time) bool { return j.Fate.Cancel == from.Add(Horizon) }

// foresee takes from j what became of it after From. The source ends at the first job submitted later.
func (s *Source) foresee(j *models.Job, rec *traces.Record) error {
	if j.Submit > s.From {
		return io.EOF
	}
	f := fate(j)
	over := f.Cancel != 0 && f.Cancel <= s.From || f.Past != nil && len(f.Earlier) == 0 && f.Past.Start.Add(j.Duration) <= s.From
	if over && f.Ending != models.Unended {
		return nil
	}
	*f = models.Fate{Past: f.Past, Cancel: s.From.Add(Horizon)}
	var ran time.Duration
	if f.Past != nil {
		ran = s.From.Sub(f.Past.Start)
	} else {
		s.asSubmitted(j, rec)
	}
	j.Duration = s.outlook.estimate(j, ran)
	if j.Limit == 0 {
		first := &models.Partition{}
		if len(s.Cluster.Partitions) > 0 {
			first = &s.Cluster.Partitions[0]
		}
		s.limit(j, cmp.Or(s.partitions[j.Partition], first))
	}
	j.Duration = max(min(j.Duration, j.Limit), time.Second)
	if f.Past != nil && j.Duration <= ran {
		j.Duration = ran + overrun
	}
	return nil
}

// asSubmitted takes from a waiting job what it was given later, and holds it if it was held at From.
func (s *Source) asSubmitted(j *models.Job, rec *traces.Record) {
	if o := j.Options; o != nil && o.Asked != (models.Resources{}) {
		j.Resources, j.Nodes, o.Asked, o.AskedNodes = o.Asked, o.AskedNodes, models.Resources{}, 0
		if o.Splits {
			j.Nodes = 0
		}
	}
	if s.loosen(j); UnexplainedHold(j, rec) {
		if options(j).Begin = rec.Eligible; rec.Eligible > s.From {
			j.Options.Begin = models.Never
		}
	}
}

// estimate returns the median of the user's recent runs that lasted longer than j has so far: of those with j's limit,
// if there are any. A job without a limit falls back on all users' runs, and any other on a year, which its limit will cut.
func (o *outlook) estimate(j *models.Job, ran time.Duration) time.Duration {
	runs := o.history[j.User]
	length := cmp.Or(median(runs, ran, j.Limit), median(runs, ran, -1))
	if length == 0 && o.history != nil && (j.Limit == 0 || j.Limit == models.Unlimited) {
		length = cmp.Or(median(o.all, ran, -1), 2*ran)
	}
	return cmp.Or(length, max(365*quantity.Day, ran+overrun))
}

// median returns that of the runs longer than ran and with that limit (-1 for any), or 0.
func median(runs []pastRun, ran, limit time.Duration) time.Duration {
	var lengths []time.Duration
	for _, r := range runs {
		if r.length > ran && (limit < 0 || r.limit == limit) {
			lengths = append(lengths, r.length)
		}
	}
	if slices.Sort(lengths); len(lengths) == 0 {
		return 0
	}
	return lengths[len(lengths)/2]
}
