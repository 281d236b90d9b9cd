package effects

import (
	"context"
	"io"
	"math"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// The files that a run with effects adds to its folder.
const (
	JobsFile  = "effects.csv"
	LoadsFile = "loads.csv"
)

// Run is the effects of one run.
type Run struct {
	*pacer
	summary    results.Effects
	gpuSeconds sim.Costs
	// ran and recorded are the seconds of the jobs that got through their work.
	ran, recorded float64
	jobs          *csvout.Writer
	loads         *loads
}

// NewRun begins a run. It returns nil if s is.
func (s *Settings) NewRun(ctx context.Context, seed uint64) *Run {
	if s == nil {
		return nil
	}
	return &Run{pacer: newPacer(ctx, s, seed), gpuSeconds: sim.NewCosts()}
}

// Record has the run write its files.
func (r *Run) Record(create func(name string) (io.Writer, error)) error {
	to, err := create(JobsFile)
	if err != nil {
		return err
	}
	header := []string{"job_id", "model", "recorded"}
	for cause := range sim.NewCosts() {
		header = append(header, sim.Cause(cause).String())
	}
	for _, cause := range bestCauses() {
		header = append(header, "best_"+cause.String())
	}
	if r.jobs = csvout.New(to, append(header, "kind")...); !(r.Modelled | r.Plain).Has(Network | Storage) {
		return nil
	}
	to, err = create(LoadsFile)
	r.loads = newLoads(to, r.Settings)
	return err
}

// bestCauses are those that a job has on its best placement too.
func bestCauses() []sim.Cause {
	return []sim.Cause{sim.Computing, sim.Input, sim.Network, sim.Storage, sim.Launch}
}

// Join sets the run's pace in config, and listens to it.
func (r *Run) Join(config *sim.Config) {
	on := r.Modelled | r.Plain
	pace := sim.Pace{Pacer: r.pacer, RestartCost: r.RestartCost, Capacities: r.Machine.Capacities(r.Machine.Service(perf.Faults{}))}
	pace.Changes, r.summary.StorageFaults = r.degraded()
	if on.Has(Sharing) {
		pace.Crowding = func(j *models.Job, gpu *models.GPUType) float64 {
			if !r.on(j).Has(Sharing) {
				return 0
			}
			return crowding(gpu)
		}
	}
	if on.Has(Failures) {
		pace.Checkpoint, pace.Recovery = r.Checkpoint, r.Failures.Restart
		pace.Failures = r.Failures.stream(r.Cluster, config.Seed, max(r.First, config.From))
	}
	config.Pace = pace
	config.Observer.Failed = func(f sim.Failure, stopped int) {
		if f.At >= r.From {
			r.summary.Failures, r.summary.Interruptions = r.summary.Failures+1, r.summary.Interruptions+stopped
		}
	}
	if r.loads != nil {
		config.Observer.Loaded = r.loads.set
	}
	done := config.Observer.Done
	config.Observer.Done = func(o *sim.Outcome) error {
		defer delete(r.best, o.Job)
		if r.add(o); r.err != nil || done == nil {
			return r.err
		}
		return done(o)
	}
}

// Undisturbed returns the seconds that o's job, which has Costs, would have run alone on its best placement here.
// It holds during the call of Observer.Done.
func (r *Run) Undisturbed(o *sim.Outcome) float64 {
	const rounding = 0.005 // each leg ends on a millisecond
	work := o.Job.Duration.Seconds()
	for i := 0; o.Job.Fate != nil && i < len(o.Job.Fate.Earlier); i++ {
		work += o.Job.Fate.Earlier[i].Duration.Seconds()
	}
	alone := work
	if best := r.best[o.Job]; best != nil && best.work > 0 {
		alone = work*sum(best.seconds)/best.work + best.launch
	}
	if ran := sum(o.Costs); math.Abs(ran-alone) < rounding {
		return ran
	}
	return alone
}

func (r *Run) add(o *sim.Outcome) {
	var held, counted float64
	for _, p := range o.Periods {
		gpus := p.Allocation.GPUs().Float()
		held, counted = held+gpus*p.End.Sub(p.Start).Seconds(), counted+gpus*max(min(p.End, o.End).Sub(max(p.Start, r.From)), 0).Seconds()
	}
	if o.Costs == nil {
		r.gpuSeconds[sim.Computing] += counted
		return
	}
	for cause := 0; held > 0 && cause < len(o.GPUCosts); cause++ {
		r.gpuSeconds[cause] += o.GPUCosts[cause] * counted / held
	}
	r.summary.Jobs++
	if plain := o.Job.Fate == nil || o.Job.Fate.Ending == models.Completed && len(o.Job.Fate.Earlier) == 0; o.State == sim.Completed && plain {
		r.ran, r.recorded = r.ran+sum(o.Costs), r.recorded+o.Job.Duration.Seconds()
	} else if o.State == sim.Timeout && plain && o.Job.Duration <= o.Job.Limit {
		r.summary.SlowedPastLimit++
	}
	if r.jobs != nil {
		r.write(o, r.best[o.Job])
	}
}

func (r *Run) write(o *sim.Outcome, best *expectation) {
	row, name := r.jobs, ""
	if t := o.Job.Training; t != nil && t.Model != "" {
		name = t.Model
	} else if t != nil {
		name = t.DataSet
	}
	row.Text(o.Job.ID)
	row.Text(name)
	row.Seconds(o.Job.Duration)
	seconds := func(s float64) { row.Seconds(time.Duration(min(s, 9e9) * 1e9).Round(time.Millisecond)) }
	for _, s := range o.Costs {
		seconds(s)
	}
	if best == nil {
		best = &expectation{seconds: sim.NewCosts()}
		best.seconds[sim.Computing] = o.Job.Duration.Seconds()
	}
	for _, cause := range bestCauses() {
		seconds(best.seconds[cause])
	}
	row.Text(r.kindOf(o.Job).String())
	_ = row.End() // Finish reports it
}

// Finish writes out the files, and adds to the summary of the run, which has ended.
func (r *Run) Finish(to *results.Summary) error {
	s, hours := &r.summary, func(causes ...sim.Cause) (total results.Figure) {
		for _, cause := range causes {
			total += results.Figure(r.gpuSeconds[cause] / 3600)
		}
		return total
	}
	s.On, s.Stretch, s.ByCause = (r.Modelled | r.Plain).Names(), results.Figure(r.ran/r.recorded), map[string]results.Figure{}
	for cause := range r.gpuSeconds {
		s.ByCause[sim.Cause(cause).String()] = hours(sim.Cause(cause))
	}
	all := results.Figure(r.Cluster.Resources().GPUs.Float()) * to.Makespan / 3600
	s.GPUHours = results.GPUHours{
		Computing: hours(sim.Computing), Input: hours(sim.Input), Network: hours(sim.Network, sim.SharedNetwork), Storage: hours(sim.Storage, sim.SharedStorage),
		Sharing: hours(sim.SharedGPU), Launch: hours(sim.Launch), Restarts: hours(sim.Restart, sim.Lost),
		Idle: max(all-results.Figure(sum(r.gpuSeconds)/3600), 0), Total: all,
	}
	if to.Effects = s; r.loads != nil {
		if err := r.loads.write(); err != nil {
			return err
		}
	}
	if r.jobs == nil {
		return nil
	}
	return r.jobs.Flush()
}
