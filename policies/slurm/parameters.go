package slurm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

type parameter struct {
	name string
	// set is nil for a parameter that is accepted and not modelled, with that effect.
	set    func(value string) error
	effect string
	// flag says that it needs no value.
	flag bool
}

func (s *settings) parameters() []parameter {
	return slices.Concat(s.schedulerParameters(), s.priorityParameters(), s.otherParameters(), unmodelled())
}

func (s *settings) schedulerParameters() []parameter {
	return []parameter{
		{name: "SchedulerType", set: s.setType},
		{name: "batch_sched_delay", set: span(&s.batchDelay, time.Second, 0)},
		{name: "sched_interval", set: span(&s.schedInterval, time.Second, 1)},
		{name: "default_queue_depth", set: count(&s.queueDepth, 1)},
		{name: "partition_job_depth", set: count(&s.partitionDepth, 0)},
		{name: "sched_max_job_start", set: count(&s.maxMain, 0)},
		{name: "defer", set: toggle(&s.deferred), flag: true},
		{name: "assoc_limit_stop", set: toggle(&s.limitStops), flag: true},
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
		{name: "bf_max_job_array_resv", set: count(&s.arrayReserve, 0)},
		{name: "bf_job_part_count_reserve", set: count(&s.partitionReserve, 0)},
		{name: "bf_min_age_reserve", set: span(&s.minAgeReserve, time.Second, 0)},
		{name: "bf_min_prio_reserve", set: count(&s.minPriorityReserve, 0)},
	}
}

func (s *settings) priorityParameters() []parameter {
	p := &s.priority
	list := []parameter{
		{name: "PriorityType", set: choice(&p.kind, "priority/", "basic", "multifactor")},
		{name: "PriorityWeightAge", set: count(&p.age, 0)},
		{name: "PriorityWeightFairshare", set: count(&p.fairShare, 0)},
		{name: "PriorityWeightJobSize", set: count(&p.size, 0)},
		{name: "PriorityWeightPartition", set: count(&p.partition, 0)},
		{name: "PriorityWeightQOS", set: count(&p.qos, 0)},
		{name: "PriorityWeightAssoc", set: count(&p.association, 0)},
		{name: "PriorityWeightTRES", set: p.setWeights, flag: true},
		{name: "PriorityDecayHalfLife", set: slurmTime(&p.halfLife, 0)},
		{name: "PriorityCalcPeriod", set: slurmTime(&p.period, minute)},
		{name: "PriorityMaxAge", set: slurmTime(&p.maxAge, 0)},
		{name: "PriorityFavorSmall", set: toggle(&p.favorSmall)},
		{name: "PriorityUsageResetPeriod", set: p.setReset},
		{name: "PriorityFlags", set: p.setFlags, flag: true},
		{name: "FairShareDampeningFactor", set: count(&p.dampening, 1)},
	}
	// A list's further items, as they fall out of NAME:key=value,...
	for _, flag := range priorityFlags() {
		list = append(list, parameter{name: flag, flag: true, set: func(string) error { p.flags[flag] = true; return nil }})
	}
	for _, tres := range []models.TRES{models.TRESCPU, models.TRESMemory, models.TRESNode, models.TRESGPU} {
		list = append(list, parameter{name: string(tres), set: func(value string) error { return p.setWeight(tres, value) }})
	}
	return list
}

func priorityFlags() []string {
	return []string{
		"NO_FAIR_TREE", "FAIR_TREE", "SMALL_RELATIVE_TO_TIME", "MAX_TRES", "MAX_TRES_GRES", "ACCRUE_ALWAYS", "CALCULATE_RUNNING", "INCR_ONLY",
		"NO_NORMAL_ALL", "NO_NORMAL_ASSOC", "NO_NORMAL_PART", "NO_NORMAL_QOS", "NO_NORMAL_TRES", "DEPTH_OBLIVIOUS",
	}
}

func (s *settings) otherParameters() []parameter {
	list := []parameter{
		{name: "version", set: s.setVersion},
		{name: "phase", set: span(&s.phase, time.Second, 0)},
		{name: "open_tasks", set: toggle(&s.openTasks), flag: true},
		{name: "OverTimeLimit", set: unlimitedMinutes(&s.overTimeLimit)},
		{name: "ResvOverRun", set: unlimitedMinutes(&s.reservationOverRun)},
		{name: "KillWait", set: span(&s.killWait, time.Second, 0)},
		{name: "Epilog", set: func(value string) error { s.epilog = value != ""; return nil }, flag: true},
		{name: "AccountingStorageEnforce", set: s.setEnforce, flag: true},
		{name: "EnforcePartLimits", set: s.setEnforcePartition},
		{name: "PreemptType", set: choice(&s.preemptType, "preempt/", "none", "partition_prio", "qos")},
		{name: "PreemptMode", set: s.setPreemptMode},
		{name: "PreemptExemptTime", set: slurmTime(&s.exemptTime, 0)},
		{name: "preempt_youngest_first", set: toggle(&s.youngestFirst), flag: true},
		{name: "youngest_first", set: toggle(&s.youngestFirst), flag: true},
		{name: "requeue_delay", set: span(&s.requeueDelay, time.Second, 0)},
	}
	for _, word := range []string{"limits", "safe"} {
		list = append(list, parameter{name: word, set: toggle(&s.enforceLimits), flag: true})
	}
	// These change nothing here: they act on a request before the policy sees it, or on no schedule at all.
	for name := range strings.FieldsSeq(`JobRequeue associations qos defer_batch assoc_limit_continue enable_user_top max_script_size
		max_submit_line_size max_array_tasks no_env_cache nohold_on_prolog_fail requeue_setup_env_fail ignore_prefer_validation
		allow_zero_lic salloc_wait_nodes sbatch_wait_nodes no_backup_scheduling reduce_completing_frag disable_job_shrink
		permit_job_expansion enable_job_state_cache bf_yield_rpc_cnt kill_invalid_depend max_depend_depth send_user_signal preempt_send_user_signal`) {
		list = append(list, parameter{name: name, set: func(string) error { return nil }, flag: true})
	}
	return list
}

func unmodelled() (list []parameter) {
	for _, group := range [][2]string{
		{"bf_continue bf_max_time bf_yield_interval bf_yield_sleep max_sched_time max_rpc_cnt sched_min_interval build_queue_timeout",
			"a simulated pass takes no time and is never cut short"},
		{"bf_busy_nodes pack_serial_at_end spec_cores_first Ignore_NUMA bf_topopt_enable bf_topopt_iterations", "nodes are chosen as without it"},
		{"bf_one_resv_per_job bf_running_job_reserve bf_licenses bf_allow_magnetic_slot time_min_as_soft_limit", "backfill plans as without it"},
		{"bf_hetjob_immediate bf_hetjob_prio", "the parts of a heterogeneous job are separate jobs"},
		{"max_switch_wait", "no job waits for a better choice of switches"},
		{"preempt_reorder_count preempt_strict_order reorder_count strict_order min_exempt_priority reclaim_licenses suspend_grace_time",
			"victims are chosen as without it"},
	} {
		for name := range strings.FieldsSeq(group[0]) {
			list = append(list, parameter{name: name, effect: group[1]})
		}
	}
	return list
}

func isList(name string) bool {
	return slices.Contains([]string{"priorityflags", "priorityweighttres", "accountingstorageenforce"}, strings.ToLower(name))
}

// find looks a parameter up. As in slurm.conf, the name's case does not matter.
func (s *settings) find(name string) (parameter, bool) {
	all := s.parameters()
	if i := slices.IndexFunc(all, func(p parameter) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
		return all[i], true
	}
	return parameter{}, false
}

func (s *settings) hint(name string) string {
	var names []string
	for _, p := range s.parameters() {
		names = append(names, p.name)
	}
	return suggest.Hint(name, names)
}

// set applies one parameter, and returns the effect of leaving it out if it is not modelled.
func (s *settings) set(name, value string) (effect string, err error) {
	if strings.EqualFold(name, "SchedulerParameters") { // as pasted from slurm.conf
		name, value, _ = strings.Cut(value, "=")
	}
	p, known := s.find(name)
	switch {
	case !known:
		return "", fmt.Errorf("unknown slurm parameter %q%s: docs/slurm.md lists them", name, s.hint(name))
	case p.set == nil:
		return p.effect, nil
	case value == "" && !p.flag:
		return "", fmt.Errorf("slurm parameter %s needs a value: write %s=VALUE", name, name)
	}
	if err := p.set(value); err != nil {
		return "", fmt.Errorf("slurm parameter %s: %q %w", name, value, err)
	}
	return partlyModelled(p.name, strings.ToUpper(value)), nil
}

func partlyModelled(name, value string) string {
	switch {
	case name == "DEPTH_OBLIVIOUS" || name == "PriorityFlags" && strings.Contains(value, "DEPTH_OBLIVIOUS"):
		return "the classic fair-share formula stands in for DEPTH_OBLIVIOUS"
	case name == "PreemptMode" && strings.Contains(value, "WITHIN"):
		return "jobs of one QOS never preempt each other"
	case name == "PriorityWeightTRES":
		for item := range strings.SplitSeq(strings.ToLower(value), ",") {
			tres, _, _ := strings.Cut(item, "=")
			if tres, _, _ = strings.Cut(tres, ":"); !slices.Contains([]string{"", "cpu", "mem", "node", "gres/gpu"}, tres) {
				return "only the weights of CPUs, memory, nodes and GPUs count"
			}
		}
	}
	return ""
}
