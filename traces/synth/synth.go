// Package synth generates seeded workloads of training jobs. The shapes of New are assumed: they follow
// what the public GPU traces show, and are fitted to none. Like resamples a trace.
package synth

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Options shape a workload. Zero stands for the default.
type Options struct {
	// Jobs is the number of jobs. The default is as many as fill Days.
	Jobs int `json:"jobs,omitempty"`
	// Days is how long jobs keep arriving. The default is 7, or what Jobs need. With both, run times are scaled to give the load.
	Days float64 `json:"days,omitempty"`
	// Load is the work submitted over the work that the cluster could do meanwhile. The default is 0.9.
	Load float64 `json:"load,omitempty"`
	// Users is the number of users. The default is 40.
	Users int `json:"users,omitempty"`
	// Like is the path of a trace to imitate. Whoever runs the scenario reads it, and calls Like.
	Like string `json:"like,omitempty"`
}

const (
	mostJobs  = 1_000_000_000
	mostUsers = 1_000_000
	mostLoad  = 1000
	// Beyond these, scaled run times would be under a second or over years.
	leastStretch, mostStretch = 0.05, 100
	longest                   = 100 * 365 * quantity.Day
)

// WithDefaults returns o with its defaults filled in.
func (o Options) WithDefaults() Options {
	if o.Jobs == 0 {
		o.Days = cmp.Or(o.Days, 7)
	}
	o.Load, o.Users = cmp.Or(o.Load, 0.9), cmp.Or(o.Users, 40)
	return o
}

// Check returns an error if an option is out of range.
func (o Options) Check() error {
	switch {
	case o.Jobs < 0 || o.Jobs > mostJobs:
		return fmt.Errorf("jobs %d is out of range: it must be from 1 to %s", o.Jobs, quantity.Commas(mostJobs))
	case o.Users < 0 || o.Users > mostUsers:
		return fmt.Errorf("users %d is out of range: it must be from 1 to %s", o.Users, quantity.Commas(mostUsers))
	case !(o.Load >= 0 && o.Load <= mostLoad):
		return fmt.Errorf("load %g is out of range: it must be above 0 and at most %d, where 1 keeps the cluster full", o.Load, mostLoad)
	case !(o.Days >= 0 && o.Days <= float64(longest/quantity.Day)):
		return fmt.Errorf("days %g is out of range: it must be above 0 and at most %d", o.Days, longest/quantity.Day)
	}
	return nil
}

// Workload is a generated workload. Its clock starts on a Monday at midnight.
type Workload struct {
	// Count is the number of jobs, which arrive from 0 to Span.
	Count int
	Span  time.Duration
	Load  float64
	// Likeness is nil unless the workload imitates a trace.
	Likeness *Likeness

	options  Options
	seed     uint64
	machine  machine
	original *original
	gaps     int64 // the sum of all jobs' gaps
	// excess is by how much the last job is shortened, so that it does not carry the load over.
	excess time.Duration
	// stretch scales the run times, or is 0.
	stretch float64
}

// machine is what the workload is sized for: GPUs if there are any, or else CPUs.
type machine struct {
	size   int
	byGPUs bool
}

// New plans a workload for the cluster's default partition. The jobs are drawn once
// here, to find the span that gives the load, and again as they are read, so none is stored.
func New(cluster *models.Cluster, options Options, seed uint64) (*Workload, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	has := cluster.Resources()
	if len(cluster.Partitions) > 0 {
		has = cluster.ResourcesOf(cluster.Partitions[0].Nodes)
	}
	w := &Workload{options: options.WithDefaults(), seed: seed, machine: machine{has.GPUs.Whole(), has.GPUs > 0}}
	if !w.machine.byGPUs {
		w.machine.size = int(has.CPUs / models.CPU)
	}
	if w.machine.size == 0 {
		return nil, fmt.Errorf("cluster %s has no GPU and no whole CPU to generate jobs for", cluster.Name)
	}
	w.Load = w.options.Load
	rate := float64(w.machine.size) * w.Load // work asked for in each second
	wanted := w.options.Days * quantity.Day.Seconds() * rate
	if w.options.Jobs == 0 && wanted/meanWork > mostJobs {
		return nil, fmt.Errorf("%g days at load %g would be over %s jobs: ask for fewer days", w.options.Days, w.options.Load, quantity.Commas(mostJobs))
	}
	var work int64
	for d := newDrawer(w); w.Count < w.options.Jobs || w.options.Jobs == 0 && float64(work) < wanted; w.Count++ {
		job := d.draw()
		if work += int64(job.size) * job.seconds; w.options.Days == 0 && float64(work) > longest.Seconds()*rate {
			return nil, errTooLong(w.options.Jobs, w.Load)
		}
		if w.options.Jobs == 0 && float64(work) > wanted {
			w.excess = time.Duration(min(int64(float64(work)-wanted)/int64(job.size), job.seconds-1)) * time.Second
		}
		if w.Count > 0 {
			w.gaps += job.gap
		}
	}
	span := float64(work) / rate
	if w.options.Days > 0 {
		span = w.options.Days * quantity.Day.Seconds()
	}
	if w.options.Days > 0 && w.options.Jobs > 0 {
		if w.stretch = wanted / float64(work); w.stretch < leastStretch || w.stretch > mostStretch {
			return nil, errStretch(w.Count, w.stretch, w.options)
		}
	}
	w.Span = time.Duration(span) * time.Second
	return w, nil
}

func errStretch(jobs int, stretch float64, o Options) error {
	return fmt.Errorf("%s would have to run %.2g times as long as usual to give %g days at load %g: leave out the jobs or the days",
		quantity.Plural(jobs, "job"), stretch, o.Days, o.Load)
}

func errTooLong(jobs int, load float64) error {
	return fmt.Errorf("%s at load %g would arrive over more than 100 years: raise the load, or ask for fewer jobs", quantity.Plural(jobs, "job"), load)
}

// Jobs returns the jobs in order of submission. Only those like a trace's have time limits. Each call starts again.
func (w *Workload) Jobs() sim.Source {
	if w.original != nil {
		return &likeSource{Workload: w, sampler: w.sampler()}
	}
	return &source{Workload: w, drawer: newDrawer(w), rhythm: newRhythm()}
}

type source struct {
	*Workload
	drawer *drawer
	rhythm *rhythm
	made   int
	passed int64
}

func (s *source) Next() (*models.Job, error) {
	if s.made == s.Count {
		return nil, io.EOF
	}
	d := s.drawer.draw()
	if s.made++; s.made > 1 {
		s.passed += d.gap
	}
	j := &models.Job{ID: strconv.Itoa(s.made), User: s.drawer.users[d.user].name, Duration: time.Duration(d.seconds) * time.Second}
	j.Submit = models.Time(s.rhythm.timeOf(s.passed, max(s.gaps, 1), s.Span))
	if s.stretch > 0 {
		j.Duration = time.Duration(math.Round(float64(d.seconds)*s.stretch)) * time.Second
	}
	if s.made == s.Count {
		j.Duration -= s.excess
	}
	if s.machine.byGPUs {
		j.GPUs = models.GPUs(d.size) * models.GPU
	} else {
		j.CPUs = models.CPUs(d.size) * models.CPU
	}
	return j, nil
}
