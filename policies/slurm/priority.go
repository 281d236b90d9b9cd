package slurm

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm/internal/fairshare"
	"dryrack.example/dryrack/policies/slurm/internal/limit"
	"dryrack.example/dryrack/sim"
)

// topPriority is what priority/basic counts down from.
const topPriority = 0xffff0000

// part is one term of a priority, under sprio's name for it.
type part struct {
	name   string
	points float64
}

// priorityOf returns e's priority as of the last tick, or as of its submission if that came later.
func (s *state) priorityOf(e *entry) int64 {
	if !s.multifactor {
		return topPriority - int64(e.serial) - int64(e.job.Options().Nice)
	}
	return int64(min(max(s.agePoints(e)+s.sharePoints(e)+e.fixed, 1), math.MaxUint32))
}

func (s *state) agePoints(e *entry) float64 {
	since := e.eligible
	if s.accruesAlways {
		since = e.queued
	}
	if age := s.lastTick - since; age < s.priority.maxAge {
		return float64(float64(s.priority.age) * (float64(max(age, 0)) / float64(max(s.priority.maxAge, 1))))
	}
	return float64(s.priority.age)
}

func (s *state) sharePoints(e *entry) float64 {
	if s.priority.fairShare == 0 {
		return 0
	}
	return float64(float64(s.priority.fairShare) * s.tree.Factor(e.user))
}

func (s *state) fixedParts(e *entry) [6]part {
	p, o := &s.priority, e.job.Options()
	scaled := func(weight, value, top int, flag string) float64 {
		if p.flags[flag] || p.flags["NO_NORMAL_ALL"] {
			top = 1
		}
		return float64(float64(weight) * (float64(value) / float64(max(top, 1))))
	}
	asked, qos := e.use, 0
	if o.Asked != (models.Resources{}) {
		asked.Resources = o.Asked
	}
	if o.AskedNodes > 0 {
		asked.Nodes = int64(o.AskedNodes)
	}
	if e.qos != nil {
		qos = e.qos.Priority
	}
	association := fairshare.Inherited(e.user, func(n *fairshare.Node) int { return n.Priority })
	return [...]part{
		{"jobsize", float64(float64(p.size) * s.sizeFactor(&asked, e.fullLimit))},
		{"partition", scaled(p.partition, e.partition.JobFactor, s.topFactor, "NO_NORMAL_PART")},
		{"qos", scaled(p.qos, qos, s.topQOS, "NO_NORMAL_QOS")},
		{"assoc", scaled(p.association, association, s.topAssociation, "NO_NORMAL_ASSOC")},
		{"tres", s.tresPoints(&asked, e.partition)},
		{"nice", float64(-o.Nice)},
	}
}

func (s *state) sizeFactor(asked *limit.Use, limit seconds) float64 {
	nodes, cpus := float64(len(s.hardware.Nodes)), max(s.has.CPUs.Float(), 1)
	size := (float64(asked.Nodes)/nodes + asked.CPUs.Float()/cpus) / 2
	if s.priority.flags["SMALL_RELATIVE_TO_TIME"] {
		size = max(asked.CPUs.Float(), float64(asked.Nodes)*cpus/nodes) / float64(limit/minute) / cpus
	}
	if s.priority.favorSmall {
		size = 1 - size
	}
	return min(max(size, 0), 1)
}

func (s *state) tresPoints(asked *limit.Use, p *partition) (sum float64) {
	if len(s.priority.tres) == 0 {
		return 0
	}
	all := limit.Use{Resources: p.has, Nodes: int64(len(p.Nodes)), Types: p.ofType}
	raw := s.priority.flags["NO_NORMAL_TRES"] || s.priority.flags["NO_NORMAL_ALL"]
	for _, tres := range slices.Sorted(maps.Keys(s.priority.tres)) {
		if factor := float64(asked.Of(tres)); isResource(tres) {
			if !raw {
				factor /= float64(max(all.Of(tres), 1))
			}
			sum += float64(s.priority.tres[tres] * factor)
		}
	}
	return sum
}

func isResource(tres models.TRES) bool {
	return tres == models.TRESCPU || tres == models.TRESMemory || tres == models.TRESNode || strings.HasPrefix(string(tres), string(models.TRESGPU))
}

// billing returns what a second of u costs in p.
func (s *state) billing(p *partition, u *limit.Use) float64 {
	if len(p.Billing) == 0 {
		return u.CPUs.Float()
	}
	var largest, sum float64
	for _, tres := range slices.Sorted(maps.Keys(p.Billing)) {
		term := float64(p.Billing[tres] * float64(u.Of(tres)))
		switch gres := strings.HasPrefix(string(tres), "gres/"); {
		case !isResource(tres):
		case s.priority.flags["MAX_TRES_GRES"] && !gres, s.priority.flags["MAX_TRES"]:
			largest = max(largest, term)
		default:
			sum += term
		}
	}
	return largest + sum
}

// tellPriority notes e's priority and its parts.
func (s *state) tellPriority(e *entry) {
	if !s.c.Watched(e.job) {
		return
	}
	var words []string
	if s.multifactor {
		fixed := s.fixedParts(e)
		for _, p := range append([]part{{"age", s.agePoints(e)}, {"fairshare", float64(s.priority.fairShare) * s.tree.Peek(e.user)}}, fixed[:]...) {
			if p.points != 0 {
				words = append(words, fmt.Sprintf("%s=%.0f", p.name, math.Trunc(p.points)))
			}
		}
	} else if nice := e.job.Options().Nice; nice != 0 {
		words = append(words, fmt.Sprint("order=", -e.serial), fmt.Sprint("nice=", -nice))
	} else {
		words = append(words, fmt.Sprint("order=", -e.serial))
	}
	s.c.Note(e.job, sim.Note{Kind: sim.NotePriority, Name: fmt.Sprint(e.priority), Text: strings.Join(words, " ")})
}
