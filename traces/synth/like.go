package synth

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Likeness says what a workload kept of the trace that it imitates, and how close it comes.
type Likeness struct {
	// SourceJobs counts the jobs that could be drawn, and TooLarge those that the cluster could not hold.
	SourceJobs int `json:"source_jobs"`
	TooLarge   int `json:"too_large_jobs"`
	// SourceLoad is that of the trace on the same cluster. It is 0 if all its jobs come at once.
	SourceLoad float64 `json:"source_load"`
	// Block is the number of consecutive jobs that are drawn together.
	Block int `json:"block_jobs"`
	// Rhythm is "daily and weekly", "daily", or "none" for a trace of under two days.
	Rhythm string `json:"rhythm"`
	// SizeDistance and RunTimeDistance are the largest gaps between the cumulative distributions, from 0 to 1.
	SizeDistance    float64 `json:"size_distance"`
	RunTimeDistance float64 `json:"run_time_distance"`
	// WorkRatio is the mean work of a job over that in the trace.
	WorkRatio float64 `json:"mean_work_ratio"`
	// Stretch is what the run times were multiplied by.
	Stretch float64 `json:"run_time_factor"`
}

// original is a trace to draw from: a block bootstrap over whole jobs, with the trace's rhythm taken out of their gaps.
type original struct {
	jobs   []models.Job
	byGPUs bool
	gaps   []int64
	rhythm *rhythm
	// blocks has the first job of each block, from the least work to the most. A round draws perRound of them.
	blocks           []int
	length, perRound int
	work             float64
}

func (o *original) size(j *models.Job) int64 {
	if o.byGPUs {
		return int64(j.GPUs)
	}
	return int64(j.CPUs)
}

// workOf is in thousandths times seconds.
func (o *original) workOf(j *models.Job) float64 {
	return float64(float64(o.size(j)) * j.Duration.Seconds())
}

// Like plans a workload that imitates the jobs of source, whose clock begins at that Unix time. Options that are
// not given are the trace's own. It holds the trace in memory, and none of the new jobs.
func Like(source sim.Source, epoch int64, cluster *models.Cluster, options Options, seed uint64) (*Workload, error) {
	if options.Users != 0 {
		return nil, errors.New("jobs like a trace's have its users: leave out the number of users")
	}
	w := &Workload{options: options, seed: seed, original: &original{}, Likeness: &Likeness{Stretch: 1}}
	capacity, err := w.gather(source, cluster)
	if err = cmp.Or(options.Check(), err); err != nil {
		return nil, err
	}
	o, like := w.original, w.Likeness
	span := o.jobs[len(o.jobs)-1].Submit.Sub(o.jobs[0].Submit)
	if span > 0 {
		like.SourceLoad = o.work / capacity / span.Seconds()
	}
	o.learnGaps(like, epoch, seed)
	days, mean := options.Days, o.work/float64(len(o.jobs))
	if days == 0 && options.Jobs == 0 {
		days = cmp.Or(span.Hours()/24, 7)
	}
	w.Load = cmp.Or(options.Load, like.SourceLoad, 0.9)
	wanted := days * quantity.Day.Seconds() * capacity * w.Load
	expected := cmp.Or(float64(options.Jobs), math.Ceil(wanted/mean*(1-1e-9)))
	if expected > mostJobs {
		return nil, fmt.Errorf("%g days at load %g would be over %s jobs: ask for fewer days", days, w.Load, quantity.Commas(mostJobs))
	}
	if days == 0 && expected*mean/capacity/w.Load > 2*longest.Seconds() { // drawing them all would take minutes
		return nil, errTooLong(options.Jobs, w.Load)
	}
	o.cutBlocks(max(int(expected), 1))
	like.Block = o.length
	work, uses := w.count(wanted)
	seconds := cmp.Or(days*quantity.Day.Seconds(), work/capacity/w.Load)
	if both := options.Jobs > 0 && options.Days > 0; both && options.Load == 0 {
		w.Load = work / capacity / seconds
	} else if both && math.Abs(wanted/work-1) > 1e-9 {
		if like.Stretch = wanted / work; like.Stretch < leastStretch || like.Stretch > mostStretch {
			return nil, errStretch(w.Count, like.Stretch, options)
		}
	}
	if seconds > longest.Seconds() {
		return nil, errTooLong(w.Count, w.Load)
	}
	w.Span = time.Duration(math.Round(seconds)) * time.Second
	like.WorkRatio = work * like.Stretch / float64(w.Count) / mean
	like.SizeDistance = o.distance(uses, 1, func(j *models.Job) float64 { return float64(o.size(j)) })
	like.RunTimeDistance = o.distance(uses, like.Stretch, func(j *models.Job) float64 { return j.Duration.Seconds() })
	return w, nil
}

// gather reads the jobs that the cluster could hold, and returns its size in the unit of their work.
func (w *Workload) gather(source sim.Source, cluster *models.Cluster) (capacity float64, err error) {
	o := w.original
	for {
		j, err := source.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		// Dependencies and endings belong to one history. A partition is kept only if it means something here.
		if j.Options, j.Fate = nil, nil; !slices.ContainsFunc(cluster.Partitions, func(p models.Partition) bool { return p.Name == j.Partition }) {
			j.Partition = ""
		}
		o.jobs, o.byGPUs = append(o.jobs, *j), o.byGPUs || j.GPUs > 0
	}
	has := cluster.Counted(cluster.Resources())
	if capacity = float64(o.size(&models.Job{Request: models.Request{Resources: has}})); capacity == 0 && o.byGPUs {
		return 0, fmt.Errorf("the trace's jobs use GPUs, and cluster %s has none", cluster.Name)
	} else if capacity == 0 {
		return 0, fmt.Errorf("the trace's jobs use only CPUs, and cluster %s does not count those: name one like cpus:128", cluster.Name)
	}
	all := len(o.jobs)
	o.jobs = slices.DeleteFunc(o.jobs, func(j models.Job) bool { return !has.Covers(cluster.Counted(j.Resources)) })
	w.Likeness.SourceJobs, w.Likeness.TooLarge = len(o.jobs), all-len(o.jobs)
	for i := range o.jobs {
		o.work += o.workOf(&o.jobs[i])
	}
	if o.work == 0 {
		return 0, fmt.Errorf("the trace has no job with a run time and a size that cluster %s could hold", cluster.Name)
	}
	return capacity, nil
}

// learnGaps finds the rhythm, and each job's gap from the one before as if all hours were equally busy.
func (o *original) learnGaps(like *Likeness, epoch int64, seed uint64) {
	const mondayBefore1970 = 3 * 24 * hourSeconds
	times := make([]float64, len(o.jobs))
	for i := range times {
		times[i] = o.jobs[i].Submit.Seconds()
		if epoch != 0 || o.jobs[0].Submit.Seconds() > 5e8 { // a Unix time
			times[i] += float64(epoch + mondayBefore1970)
		}
	}
	o.rhythm, like.Rhythm = fitRhythm(times)
	total := o.rhythm.activity(times[len(times)-1]) - o.rhythm.activity(times[0])
	random := rng.Stream(seed, "gaps")
	o.gaps = make([]int64, len(times))
	for i := range o.gaps {
		switch {
		case total == 0:
			o.gaps[i] = int64(math.Round(random.ExpFloat64() * gapScale))
		case i == 0:
			o.gaps[i] = gapScale
		default:
			gap := o.rhythm.activity(times[i]) - o.rhythm.activity(times[i-1])
			o.gaps[i] = int64(math.Round(gap / total * float64(len(times)-1) * gapScale))
		}
	}
}

// count draws the jobs once, up to their number or the wanted work. It returns their work, and how often each was drawn.
func (w *Workload) count(wanted float64) (work float64, uses []int) {
	o := w.original
	uses = make([]int, len(o.jobs))
	for s := w.sampler(); w.Count < w.options.Jobs || w.options.Jobs == 0 && work < wanted*(1-1e-9); w.Count++ {
		i := s.draw()
		j := &o.jobs[i]
		if uses[i], work = uses[i]+1, work+o.workOf(j); w.options.Jobs == 0 && work > wanted {
			over := time.Duration((work-wanted)/float64(o.size(j))) * time.Second
			w.excess, work = max(min(over, j.Duration-time.Second), 0), wanted
		}
		if w.Count > 0 {
			w.gaps += o.gaps[i]
		}
	}
	return work, uses
}

// distance is the Kolmogorov-Smirnov distance of a figure between the trace and the jobs drawn, whose figures are times stretch.
func (o *original) distance(uses []int, stretch float64, of func(*models.Job) float64) (largest float64) {
	type point struct{ at, trace, drawn float64 }
	var points []point
	var total, trace, drawn float64
	for i := range o.jobs {
		points = append(points, point{at: of(&o.jobs[i]), trace: 1}, point{at: of(&o.jobs[i]) * stretch, drawn: float64(uses[i])})
		total += float64(uses[i])
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	for i, p := range points {
		if trace, drawn = trace+p.trace, drawn+p.drawn; i+1 == len(points) || points[i+1].at != p.at {
			largest = max(largest, math.Abs(trace/float64(len(o.jobs))-drawn/total))
		}
	}
	return largest
}
