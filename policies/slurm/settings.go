package slurm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/models"
)

// settings are Slurm's parameters. A cap of 0 is no cap.
type settings struct {
	version version
	builtin bool
	// phase is how long before the first submission the controller started; -1 draws it from the seed.
	phase seconds

	batchDelay, schedInterval           seconds
	queueDepth, partitionDepth, maxMain int
	deferred, epilog, limitStops        bool

	interval, window, resolution, windowLinear, minAgeReserve seconds
	maxTest, planSlots, maxStart, partitionReserve            int
	maxUser, maxPartition, maxAssociation, maxUserPartition   int
	minPriorityReserve, arrayReserve                          int

	overTimeLimit, killWait, reservationOverRun seconds
	enforceLimits, openTasks                    bool
	enforcePartition                            string // "no", "any" or "all"

	priority prioritySettings

	preemptType              string // "none", "partition_prio" or "qos"
	preemptMode              models.PreemptMode
	youngestFirst            bool
	exemptTime, requeueDelay seconds

	// fewDemands is ours: up to how many distinct requests a pass searches by request. It changes no decision.
	fewDemands int
	// thorough is ours too: it switches off what a pass remembers and skips, for tests to compare with.
	thorough bool
}

type prioritySettings struct {
	kind                                              string // "basic", "multifactor", or empty for the version's default
	age, fairShare, size, partition, qos, association int
	tres                                              map[models.TRES]float64
	halfLife, period, maxAge                          seconds
	favorSmall                                        bool
	dampening                                         int
	reset                                             string
	flags                                             map[string]bool
}

// version is a release, such as 22_05_08 for 22.05.8.
type version int

// The releases from which the rules differ.
const (
	multifactorByDefault version = 23_11_00
	roundsEndsUp         version = 24_11_00
	// The change came within 25.05, in a release that is not known here.
	startsOnOwnNodes version = 25_05_01
)

func defaults() settings {
	const week = 7 * 24 * 60 * minute
	return settings{
		version: 22_05_08, phase: -1,
		batchDelay: 3, schedInterval: 60, queueDepth: 100,
		interval: 30, window: 1440 * minute, resolution: 60, maxTest: 500, arrayReserve: 20,
		killWait: 30, enforcePartition: "no", preemptType: "none", preemptMode: models.PreemptOff, requeueDelay: 120, fewDemands: 64,
		priority: prioritySettings{
			halfLife: week, period: 5 * minute, maxAge: week, dampening: 1, tres: map[models.TRES]float64{}, flags: map[string]bool{},
		},
	}
}

var errWindow = errors.New("lower it, or raise bf_window")

// settle returns the site's settings with the parameters over them, and what there is to say about those.
func settle(site *models.Site, parameters map[string]string) (s settings, notes []string, err error) {
	s = defaults()
	for i := 0; site != nil && i < len(site.Settings); i++ {
		if _, err := s.adopt(site.Settings[i]); err != nil {
			return s, nil, err
		}
	}
	ofSite := s.priority.weighted()
	// Lists come first, since their further items stand as parameters of their own.
	names := slices.SortedFunc(maps.Keys(parameters), func(a, b string) int {
		if isList(a) != isList(b) {
			return map[bool]int{true: -1, false: +1}[isList(a)]
		}
		return strings.Compare(a, b)
	})
	for _, name := range names {
		effect, err := s.set(name, parameters[name])
		if err != nil {
			return s, nil, err
		}
		if effect != "" {
			notes = append(notes, fmt.Sprintf("The slurm parameter %s is not modelled: %s.", name, effect))
		}
	}
	if p := &s.priority; p.kind == "" {
		if p.kind = "basic"; s.version >= multifactorByDefault || p.weighted() && !ofSite {
			p.kind = "multifactor"
		}
	}
	if s.priority.kind == "basic" && s.priority.weighted() {
		notes = append(notes, "The priority weights have no effect under priority/basic: set PriorityType=priority/multifactor to use them.")
	}
	if s.planSlots == 0 {
		s.planSlots = max(s.maxTest, 2)
	}
	if s.resolution > s.window {
		err = fmt.Errorf("slurm parameter bf_resolution (%d s) exceeds bf_window (%d s): %w", s.resolution, s.window, errWindow)
	}
	return s, notes, err
}

// adopt applies a site's setting. One that is unknown is no error, as it is none to Slurm.
func (s *settings) adopt(setting models.Setting) (effect string, err error) {
	if _, known := s.find(setting.Name); !known {
		return "it is unknown here, and ignored" + s.hint(setting.Name), nil
	}
	if effect, err = s.set(setting.Name, setting.Value); err != nil && setting.Where != "" {
		err = fmt.Errorf("%s: %w", setting.Where, err)
	}
	return effect, err
}

// Check returns an error if the policy cannot read a site's setting, or else what is lost if it does not model it.
func Check(setting models.Setting) (effect string, err error) {
	s := defaults()
	return s.adopt(setting)
}

func (p *prioritySettings) weighted() bool {
	return p.age|p.fairShare|p.size|p.partition|p.qos|p.association != 0 || len(p.tres) > 0
}
