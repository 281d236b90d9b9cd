package effects

import (
	"errors"
	"math"
	"strconv"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// FailureRates say how often nodes fail, and what that costs.
type FailureRates struct {
	// Rate is failures in 1,000 node-days, and GPU the share of them that are of one GPU.
	Rate, GPU       float64
	Repair, Restart time.Duration
}

// DefaultFailures has the rate and the GPUs' share of Llama 3's training, and the middle of Meta's restarts. The repair is assumed.
func DefaultFailures() FailureRates { return FailureRates{3.8, 0.53, 24 * time.Hour, 10 * time.Minute} }

// ParseFailures reads rate=N,gpu=SHARE,repair=TIME,restart=TIME. What is left out keeps its default.
func ParseFailures(text string) (FailureRates, error) {
	const mostRate = 100_000
	f := DefaultFailures()
	return f, options("failures", text, []string{"rate", "gpu", "repair", "restart"}, func(key, value string) (err error) {
		switch key {
		case "rate":
			if f.Rate, err = strconv.ParseFloat(value, 64); err != nil || !(f.Rate >= 0 && f.Rate <= mostRate) {
				err = errors.New("is not a number of failures in 1,000 node-days, from 0 to 100,000")
			}
		case "gpu":
			if f.GPU, err = quantity.Percent(value); err == nil && !(f.GPU >= 0 && f.GPU <= 1) {
				err = errors.New("is not from 0% to 100%")
			}
		case "repair":
			f.Repair, err = quantity.Duration(value, time.Second)
		case "restart":
			f.Restart, err = quantity.Duration(value, time.Second)
		}
		return err
	})
}

// stream returns the failures from a time on: a Poisson process that no policy can change.
func (f FailureRates) stream(c *models.Cluster, seed uint64, from models.Time) func() sim.Failure {
	r, meanGap := rng.Stream(seed, "failures"), 1000*86400/(f.Rate*float64(len(c.Nodes)))
	return func() sim.Failure {
		gap := math.Round(1000 * meanGap * r.ExpFloat64())
		if !(gap < float64(models.Unlimited/time.Millisecond)) {
			return sim.Failure{At: models.Never}
		}
		from = from.Add(time.Duration(gap) * time.Millisecond)
		next := sim.Failure{At: from, Node: r.IntN(len(c.Nodes)), Repair: f.Repair}
		if kind, which := r.Float64(), r.Float64(); kind < f.GPU {
			next.GPU = int(math.Ceil(which * c.Nodes[next.Node].Resources().GPUs.Float()))
		}
		return next
	}
}
