package slurm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
)

// settings are Slurm's parameters. A cap of 0 is no cap.
type settings struct {
	builtin bool
	// phase is how long before the first submission the controller started; -1 draws it from the seed.
	phase seconds

	batchDelay, schedInterval           seconds
	queueDepth, partitionDepth, maxMain int

	interval, window, resolution, windowLinear, minAgeReserve seconds
	maxTest, planSlots, maxStart, partitionReserve            int
	maxUser, maxPartition, maxAssociation, maxUserPartition   int

	overTimeLimit, killWait seconds

	// fewDemands is ours: up to how many distinct requests a pass searches by request. It changes no decision.
	fewDemands int
}

func defaults() settings {
	return settings{
		phase:      -1,
		batchDelay: 3, schedInterval: 60, queueDepth: 100,
		interval: 30, window: 1440 * minute, resolution: 60, maxTest: 500,
		killWait: 30, fewDemands: 64,
	}
}

type parameter struct {
	name string
	// set is nil for a parameter that is accepted and has no effect, for the reason given.
	set      func(value string) error
	noEffect string
}

func (s *settings) parameters() []parameter {
	const (
		instant = "a simulated pass takes no time"
		batch   = "every job is a batch job, and there is no epilog"
	)
	return []parameter{
		{name: "SchedulerType", set: s.setType},
		{name: "batch_sched_delay", set: span(&s.batchDelay, time.Second, 0)},
		{name: "sched_interval", set: span(&s.schedInterval, time.Second, 1)},
		{name: "default_queue_depth", set: count(&s.queueDepth, 1)},
		{name: "partition_job_depth", set: count(&s.partitionDepth, 0)},
		{name: "sched_max_job_start", set: count(&s.maxMain, 0)},
		{name: "bf_interval", set: s.setInterval},
		{name: "bf_window", set: span(&s.window, time.Minute, minute)},
		{name: "bf_window_linear", set: span(&s.windowLinear, time.Second, 0)},
		{name: "bf_resolution", set: span(&s.resolution, time.Second, 1)},
		{name: "bf_max_job_test", set: count(&s.maxTest, 1)},
		{name: "bf_node_space_size", set: count(&s.planSlots, 2)},
		{name: "bf_max_job_start", set: count(&s.maxStart, 0)},
		{name: "bf_max_job_user", set: count(&s.maxUser, 0)},
		{name: "bf_max_job_part", set: count(&s.maxPartition, 0)},
		{name: "bf_max_job_assoc", set: count(&s.maxAssociation, 0)},
		{name: "bf_max_job_user_part", set: count(&s.maxUserPartition, 0)},
		{name: "bf_job_part_count_reserve", set: count(&s.partitionReserve, 0)},
		{name: "bf_min_age_reserve", set: span(&s.minAgeReserve, time.Second, 0)},
		{name: "OverTimeLimit", set: s.setOverTimeLimit},
		{name: "KillWait", set: span(&s.killWait, time.Second, 0)},
		{name: "phase", set: span(&s.phase, time.Second, 0)},
		{name: "bf_continue", noEffect: instant},
		{name: "bf_max_time", noEffect: instant},
		{name: "bf_yield_interval", noEffect: instant},
		{name: "bf_yield_sleep", noEffect: instant},
		{name: "max_sched_time", noEffect: instant},
		{name: "max_rpc_cnt", noEffect: instant},
		{name: "defer", noEffect: batch},
	}
}

// set applies one parameter. As in slurm.conf, the name's case does not matter.
func (s *settings) set(name, value string) (note string, err error) {
	if strings.EqualFold(name, "SchedulerParameters") { // as pasted from slurm.conf
		name, value, _ = strings.Cut(value, "=")
	}
	all := s.parameters()
	i := slices.IndexFunc(all, func(p parameter) bool { return strings.EqualFold(p.name, name) })
	switch {
	case i < 0:
		var names []string
		for _, p := range all {
			names = append(names, p.name)
		}
		return "", suggest.Unknown("slurm parameter", name, names)
	case all[i].set == nil:
		return fmt.Sprintf("The slurm parameter %s has no effect: %s.", all[i].name, all[i].noEffect), nil
	case value == "":
		return "", fmt.Errorf("slurm parameter %s needs a value: write %s=VALUE", name, name)
	}
	if err := all[i].set(value); err != nil {
		return "", fmt.Errorf("slurm parameter %s: %q %w", name, value, err)
	}
	return "", nil
}

func (s *settings) setType(value string) error {
	switch strings.TrimPrefix(strings.ToLower(value), "sched/") {
	case "builtin":
		s.builtin = true
	case "backfill":
	default:
		return errors.New("is not sched/backfill or sched/builtin")
	}
	return nil
}

func (s *settings) setInterval(value string) error {
	if value == "-1" { // Slurm's way to switch backfill off
		return s.setType("builtin")
	}
	return span(&s.interval, time.Second, 1)(value)
}

func (s *settings) setOverTimeLimit(value string) error {
	if strings.EqualFold(value, "unlimited") || strings.EqualFold(value, "infinite") {
		s.overTimeLimit = 100 * year
		return nil
	}
	return span(&s.overTimeLimit, time.Minute, 0)(value)
}

func count(to *int, least int64) func(string) error {
	return func(value string) error {
		n, err := quantity.Count(value, least, math.MaxInt32)
		*to = int(n)
		return err
	}
}

// span reads a duration, in which a bare number counts in Slurm's unit for that parameter.
func span(to *seconds, unit time.Duration, least seconds) func(string) error {
	return func(value string) error {
		d, err := quantity.Duration(value, unit)
		*to = seconds(d / time.Second)
		switch {
		case err != nil:
			return err
		case d%time.Second != 0 || *to < least || *to > year:
			return fmt.Errorf("is out of range: it must be whole seconds, from %d s to a year", least)
		}
		return nil
	}
}
