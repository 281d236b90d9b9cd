package synth

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sort"

	"dryrack.example/dryrack/internal/rng"
)

// Most jobs are small and short, and most GPU time goes to the few that are neither.
var sizes = [...]struct {
	gpus, perMille int
	medianSeconds  float64
}{
	{1, 540, 900}, {2, 130, 1200}, {4, 130, 1800}, {8, 130, 2700}, {16, 45, 3600}, {32, 18, 3600}, {64, 7, 3600},
}

const (
	// Run times are log-normal: jobSpread within one user's work, userSpread between users.
	jobSpread, userSpread = 1.6, 0.5
	shortestSeconds       = 10
	longestSeconds        = 3 * 24 * 3600
	// meanWork is roughly a job's GPU-seconds. It only bounds the size of a request.
	meanWork = 30_000
	// followUp is the chance that a job is the next of a series, as in a parameter
	// search: the same user and size, a like run time, and submitted soon after.
	followUp     = 0.3
	seriesSpread = 0.3
	seriesGap    = 0.05
	// gapScale turns gaps into integers, whose sums are the same on every processor.
	gapScale = 1 << 20
)

type user struct {
	name string
	// upTo is the total activity of this user and those before.
	upTo int64
	pace float64
}

// drawn is a job before it has a submit time.
type drawn struct {
	user, size int
	seconds    int64
	// gap is the activity since the job before, in units that are scaled to the span later.
	gap int64
}

type drawer struct {
	random  *rand.Rand
	users   []user
	largest int
	last    drawn
}

func newDrawer(w *Workload) *drawer {
	// No job takes over half of the machine, unless that is a single node's worth.
	d := &drawer{random: rng.Stream(w.seed, "jobs"), largest: max(w.machine.size/2, min(w.machine.size, 8))}
	paces := rng.Stream(w.seed, "users")
	var activity int64
	for i := range w.options.Users {
		activity += 1 << 40 / int64(i+1) // Zipf's law: a few users submit most jobs
		d.users = append(d.users, user{fmt.Sprintf("u%02d", i+1), activity, logNormal(paces, userSpread)})
	}
	return d
}

func (d *drawer) draw() drawn {
	job, gap := d.last, d.random.ExpFloat64()*gapScale
	var seconds float64
	if job.size > 0 && d.random.Float64() < followUp {
		seconds, gap = float64(job.seconds)*logNormal(d.random, seriesSpread), gap*seriesGap
	} else {
		point := d.random.Int64N(d.users[len(d.users)-1].upTo)
		job.user = sort.Search(len(d.users), func(i int) bool { return d.users[i].upTo > point })
		class := d.sizeClass()
		job.size = sizes[class].gpus
		seconds = sizes[class].medianSeconds * d.users[job.user].pace * logNormal(d.random, jobSpread)
	}
	job.seconds, job.gap = int64(math.Round(min(max(seconds, shortestSeconds), longestSeconds))), int64(math.Round(gap))
	d.last = job
	return job
}

func (d *drawer) sizeClass() int {
	for {
		class := 0
		for point := d.random.IntN(1000); point >= sizes[class].perMille; class++ {
			point -= sizes[class].perMille
		}
		if sizes[class].gpus <= d.largest {
			return class
		}
	}
}

// logNormal draws a factor with median 1, rounded so that processors agree.
func logNormal(r *rand.Rand, spread float64) float64 {
	return math.Round(math.Exp(r.NormFloat64()*spread)*1e4) / 1e4
}
