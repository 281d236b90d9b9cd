// Package profiled paces the jobs whose model is one of package profile.
package profiled

import (
	"math"
	"time"

	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Pacer implements sim.Pacer for one run.
type Pacer struct {
	cluster *models.Cluster
	tuned   bool
	speeds  map[situation]float64
	ends    map[profile.Job][]time.Duration
	nodes   []int
}

type situation struct {
	profile.Job
	profile.Place
	stage int
}

// New returns a pacer. With tuned, each job takes the batch that suits its allocation.
func New(cluster *models.Cluster, tuned bool) *Pacer {
	return &Pacer{cluster: cluster, tuned: tuned, speeds: map[situation]float64{}, ends: map[profile.Job][]time.Duration{}}
}

// Refusal implements sim.Pacer. A profile has a speed everywhere.
func (*Pacer) Refusal(*models.Job) string { return "" }

// Legs implements sim.Pacer, with a leg for each stage of training that is left.
func (p *Pacer) Legs(legs []sim.Leg, s *sim.Stint) []sim.Leg {
	j, ok := jobOf(s)
	if !ok {
		return legs
	}
	done := s.Done
	for stage, end := range p.stageEnds(j) {
		if end == 0 {
			legs = append(legs, sim.Leg{Rate: p.speed(j, stage, s)})
		} else if done < end {
			rate := p.speed(j, stage, s)
			legs, done = append(legs, sim.Leg{Time: time.Duration(math.Ceil(min(float64(end-done)/rate, 1<<62))), Rate: rate}), end
		}
	}
	return legs
}

// Speed implements sim.Pacer.
func (p *Pacer) Speed(s *sim.Stint) float64 {
	if j, ok := jobOf(s); ok {
		for stage, end := range p.stageEnds(j) {
			if end == 0 || s.Done < end {
				return p.speed(j, stage, s)
			}
		}
	}
	return 0
}

func wholeGPUs(g models.GPUs) int { return (g + models.GPU - 1).Whole() }

func jobOf(s *sim.Stint) (profile.Job, bool) {
	return profile.For(s.Job.Training, wholeGPUs(s.Job.GPUs))
}

// stageEnds lists them by stage. The last is 0.
func (p *Pacer) stageEnds(j profile.Job) []time.Duration {
	ends := p.ends[j]
	if ends != nil {
		return ends
	}
	for done := time.Duration(0); ends == nil || done > 0; {
		var stage int
		for stage, done = j.Stage(done); len(ends) <= stage; {
			ends = append(ends, done)
		}
	}
	p.ends[j] = ends
	return ends
}

// speed is that of the slowest GPU type in the allocation, since every step waits for all.
func (p *Pacer) speed(j profile.Job, stage int, s *sim.Stint) float64 {
	p.nodes = s.Allocation.AppendNodes(p.nodes[:0])
	// A job that takes whole nodes may hold more GPUs than it uses.
	most := max(wholeGPUs(s.Job.GPUs), s.Job.Training.MaxGPUs)
	at := situation{j, profile.Place{GPUs: max(1, min(wholeGPUs(s.Allocation.GPUs()), most)), Nodes: len(p.nodes)}, stage}
	slowest := math.Inf(1)
	for _, share := range s.Allocation {
		if share.GPUs == 0 {
			continue
		}
		at.GPU = p.cluster.Nodes[share.Node].GPUs[share.Group].Type
		speed, ok := p.speeds[at]
		if !ok {
			if speed = j.Speed(stage, at.Place); p.tuned {
				speed = j.TunedSpeed(stage, at.Place)
			}
			p.speeds[at] = speed
		}
		slowest = min(slowest, speed)
	}
	if math.IsInf(slowest, 1) {
		return 1
	}
	return slowest
}
