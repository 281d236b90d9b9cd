// Package feed hands a trace's jobs to a run: it gives each what its site would at submission,
// and ties those that began before the run to their record.
package feed

import (
	"cmp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/traces/limits"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/traces"
)

// Rules say what is done to the jobs.
type Rules struct {
	Cluster *models.Cluster
	// Site is nil unless the cluster was read from Slurm's files.
	Site   *slurmconf.Config
	Limits limits.Model
	Seed   uint64
	// From is when the run begins. Jobs that started earlier do as their records say.
	From models.Time
	// Holds keeps each job out of the queue until its recorded eligible time.
	Holds bool
	// Preempts says that the policy preempts, so recorded preemptions are its to make again.
	Preempts bool
	// Anonymized says that a partition's name may be a pseudonym.
	Anonymized bool
	// Amendments change each job first.
	Amendments []func(*models.Job)
}

// Tally counts the jobs of which something was supplied or ignored.
type Tally struct {
	Unlimited, CutAtMaxTime                 int
	DefaultCPUs, DefaultMemory, AllMemory   int
	Held, UnknownReservation, Repartitioned int
}

// Source is a sim.Source.
type Source struct {
	Rules
	Tally Tally
	// Seen, if set, is told of each job before the run is, and whether it had started by From.
	Seen func(j *models.Job, rec *traces.Record, begun bool)

	// Lent says that no observer keeps a job once it has ended.
	Lent bool

	jobs    sim.Source
	records *traces.Records
	// outlook is set for a forecast.
	outlook  *outlook
	recalled []*models.Job

	partitions   map[string]*models.Partition
	reservations map[string]bool
	numbers      map[string]int
	largest      models.Resources
	wallLimits   bool
}

// Jobs returns a source for jobs whose records do not matter.
func (r Rules) Jobs(jobs sim.Source) *Source {
	s := &Source{Rules: r, jobs: jobs, partitions: map[string]*models.Partition{}, reservations: map[string]bool{}}
	for i := range r.Cluster.Partitions {
		s.partitions[r.Cluster.Partitions[i].Name] = &r.Cluster.Partitions[i]
	}
	for i := range r.Cluster.Nodes {
		has := r.Cluster.Nodes[i].Resources()
		s.largest.GPUs, s.largest.CPUs = max(s.largest.GPUs, has.GPUs), max(s.largest.CPUs, has.CPUs)
	}
	if site := r.Cluster.Site; site != nil {
		for _, reservation := range site.Reservations {
			s.reservations[reservation.Name] = true
		}
		s.wallLimits = len(site.QOS)+len(site.Associations) > 0
	}
	return s
}

// Records returns a source that also goes by the jobs' records.
func (r Rules) Records(records *traces.Records) *Source {
	s := r.Jobs(nil)
	s.records = records
	return s
}

// Reuse returns the function for sim.Config.Reuse, or nil.
func (s *Source) Reuse() func(*models.Job) {
	if jobs, ok := s.jobs.(interface{ Reuse(*models.Job) }); ok && s.Lent {
		return jobs.Reuse
	}
	return nil
}

// Next implements sim.Source.
func (s *Source) Next() (*models.Job, error) {
	if s.records == nil {
		j, err := s.jobs.Next()
		if err == nil {
			s.submit(j)
		}
		return j, err
	}
	if last := len(s.recalled) - 1; last >= 0 {
		j := s.recalled[last]
		s.recalled = s.recalled[:last]
		return j, nil
	}
	j, rec, err := s.records.Next()
	if err != nil {
		return nil, err
	}
	begun := s.From > 0 && s.tie(j, rec)
	if s.outlook != nil {
		if err := s.foresee(j, rec); err != nil {
			return nil, err
		}
	} else {
		s.replay(j, rec, begun)
	}
	if s.submit(j); s.Seen != nil {
		s.Seen(j, rec, begun)
	}
	return j, nil
}

// replay settles what a record means for a job that the run is to start.
func (s *Source) replay(j *models.Job, rec *traces.Record, begun bool) {
	if f := j.Fate; f != nil && s.Preempts {
		f.Earlier = slices.DeleteFunc(f.Earlier, func(a models.Attempt) bool { return a.Ending == models.Preempted })
	}
	if begun {
		return
	}
	if UnexplainedHold(j, rec) && rec.Eligible != models.Never {
		if s.Tally.Held++; s.Holds {
			options(j).Begin = rec.Eligible
		}
	}
	// A job that was refused at submission left in the same second.
	if j.Fate != nil && len(rec.Runs) == 0 && j.Fate.Cancel > j.Submit {
		s.loosen(j)
	}
}

// UnexplainedHold reports whether the record shows j as held for a time that its options do not account for.
func UnexplainedHold(j *models.Job, rec *traces.Record) bool {
	const jitter = 5e9
	o := j.Options
	return rec.Eligible > j.Submit.Add(jitter) && (o == nil || o.Dependency == "" && o.Begin == 0 && o.Throttle == 0)
}

// loosen lets a waiting job split if it cannot fit otherwise: until it starts, sacct shows only its least number of nodes.
func (s *Source) loosen(j *models.Job) {
	most := s.largest.Times(j.Nodes)
	if j.Nodes > 0 && (j.GPUs > most.GPUs || j.CPUs > most.CPUs && !s.Cluster.IgnoreCPUs) {
		j.Nodes, options(j).Splits = 0, true
	}
}

// submit gives j its partition's defaults and a time limit.
func (s *Source) submit(j *models.Job) {
	for _, amend := range s.Amendments {
		amend(j)
	}
	var p *models.Partition
	if len(s.partitions) > 0 {
		name, _, _ := strings.Cut(j.Partition, ",")
		if p = s.partitions[name]; p == nil && name != "" && s.Anonymized {
			j.Partition = ""
			s.Tally.Repartitioned++
		}
		p = cmp.Or(p, &s.Cluster.Partitions[0])
	}
	if j.Limit == 0 {
		s.limit(j, p)
	}
	if j.Options != nil && j.Options.Reservation != "" && !s.reservations[j.Options.Reservation] {
		s.Tally.UnknownReservation++
	}
	if s.Site == nil {
		return
	}
	given := s.Site.Shape(j)
	if given&slurmconf.DefaultCPUs != 0 {
		s.Tally.DefaultCPUs++
	}
	if given&slurmconf.DefaultMemory != 0 {
		s.Tally.DefaultMemory++
	}
	if given&slurmconf.AllMemory != 0 {
		s.Tally.AllMemory++
	}
}

func (s *Source) limit(j *models.Job, p *models.Partition) {
	s.Tally.Unlimited++
	if j.Limit, j.LimitAssumed = s.Limits.Limit(j, s.Seed), true; p == nil {
		return
	}
	if s.Limits.OfPartition() && p.DefaultTime > 0 {
		j.Limit = p.DefaultTime
	}
	if p.MaxTime > 0 {
		j.Limit = min(j.Limit, p.MaxTime)
	}
	j.LimitAssumed = j.Limit != p.MaxTime && !s.Limits.OfPartition()
	if j.Duration > j.Limit {
		s.Tally.CutAtMaxTime++
	}
	if s.wallLimits {
		options(j).LimitSupplied = true
	}
}

func options(j *models.Job) *models.Options {
	if j.Options == nil {
		j.Options = &models.Options{}
	}
	return j.Options
}

func fate(j *models.Job) *models.Fate {
	if j.Fate == nil {
		j.Fate = &models.Fate{}
	}
	return j.Fate
}
