package slurmconf

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// newDefaults is the release that made select/cons_tres and priority/multifactor the defaults.
const newDefaults = 2311

func (l *loader) buildSettings() {
	l.readVersion()
	s := l.settings
	l.Stated = Stated{
		SchedulerType: s.value("SchedulerType"), SelectType: s.value("SelectType"),
		PriorityType: s.value("PriorityType"), PreemptType: s.value("PreemptType"), TopologyPlugin: s.value("TopologyPlugin"),
		PriorityWeights: map[string]string{}, NodeStates: map[string]int{},
	}
	l.handOverSettings()
	for _, key := range append([]string{"SelectType", "SelectTypeParameters", "DependencyParameters", "DefCpuPerGPU"}, memoryKeys...) {
		if value := s.value(key); value != "" {
			l.Stated.Selection = append(l.Stated.Selection, key+"="+value)
		}
	}
	var written []string
	for _, p := range l.items {
		written = append(written, strings.TrimSuffix(p.key+"="+p.value, "="))
	}
	l.Stated.SchedulerParameters = strings.Join(written, ",")
	l.handOverItems("SchedulerParameters", l.items, schedulerItems)
	l.handOverItems("PreemptParameters", items(s.get("PreemptParameters")), preemptItems)
	l.checkPriority()
	l.killInvalid = slices.Concat(l.items, items(s.get("DependencyParameters"))).get("kill_invalid_depend").where != ""
	l.noRequeue = s.value("JobRequeue") != "" && !l.yes(s.get("JobRequeue"))
	const usualJobCount = 10_000
	if p := s.get("MaxJobCount"); p.value != "" && l.number(p) < usualJobCount {
		l.unmodelled("MaxJobCount", p, "Slurm refuses jobs while it holds that many; here the queue has no bound")
	}
	l.listGaps("", s, settingKeys, settingGaps)
}

var versionForm = lazy.Regexp(`^(\d\d)\.(\d\d)(?:[.-].*)?$`)

func (l *loader) readVersion() {
	l.release = 2205
	p := l.settings.get("version")
	if m := versionForm().FindStringSubmatch(p.value); m != nil {
		l.release, _ = strconv.Atoi(m[1] + m[2]) // four digits
		l.handOver(pair{"version", m[1] + "." + m[2], p.where})
	} else if p.value != "" {
		l.check(p, errors.New("is not a version of Slurm: write it like 24.11"))
	}
}

// checkPriority decides on weights without a PriorityType, which mean something only from 23.11 on.
func (l *loader) checkPriority() {
	i := slices.IndexFunc(l.Cluster.Site.Settings, func(s models.Setting) bool {
		return strings.HasPrefix(s.Name, "PriorityWeight") && s.Value != "0"
	})
	switch {
	case i < 0:
	case l.Stated.PriorityType == "" && l.settings.value("version") == "":
		p := pair{"PriorityType", "priority/multifactor", l.Cluster.Site.Settings[i].Where}
		l.set(p)
		l.handOver(p)
		l.notef("Priority weights are set and PriorityType is not, so priority/multifactor is assumed, the default from Slurm 23.11 on.")
	case !l.multifactor():
		l.notef("The priority weights have no effect: they need PriorityType=priority/multifactor.")
	}
}

func (l *loader) multifactor() bool {
	kind := strings.ToLower(l.settings.value("PriorityType"))
	return strings.Contains(kind, "multifactor") || kind == "" && l.release >= newDefaults
}

// listGaps lists the pairs of a line that are not modelled or not known. kind begins their names in the list.
func (l *loader) listGaps(kind string, r record, known []string, gaps []gap) {
	for _, p := range r {
		if i := slices.IndexFunc(gaps, func(g gap) bool { return p.is(g.name) }); i >= 0 {
			if gaps[i].matters(r.value(p.key)) && p == r.get(p.key) {
				l.unmodelled(kind+gaps[i].name, p, gaps[i].effect)
			}
		} else if p.value != "" && !p.is(known...) {
			hint := suggest.Hint(p.key, withGaps(known, gaps))
			if kind == "" && p.is(schedulerItems...) {
				hint = " (it belongs in SchedulerParameters, after a comma and no space)"
			}
			l.unmodelled(kind+p.key, p, "this key is not known"+hint+", so it has no effect here")
		}
	}
}

// selection is how Slurm hands out a node's parts.
type selection struct {
	wholeNodes, cores, sockets, memory, leastLoaded bool
}

func (l *loader) readSelection() selection {
	p, parameters := l.settings.get("SelectType"), l.settings.get("SelectTypeParameters")
	kind := strings.TrimPrefix(strings.ToLower(p.value), "select/")
	switch {
	case kind != "":
		kind = l.choice(p.with(kind), "cons_tres", "cons_res", "linear", "cray_aries", "cray", "serial")
	case l.release >= newDefaults:
		kind = "cons_tres"
	case parameters.value != "" && !among(parameters.value, "CR_Memory", "CR_ONE_TASK_PER_CORE"):
		kind = "cons_tres"
		l.notef("SelectType is not set and SelectTypeParameters divides nodes, so select/cons_tres is assumed, the default from Slurm 23.11 on.")
	default:
		kind = "linear"
		l.notef("SelectType is not set, so each job takes whole nodes (select/linear), as before Slurm 23.11. For a later Slurm pass --set version=24.11.")
	}
	switch kind {
	case "cons_res", "serial":
		l.unmodelled("SelectType", p, "this older plugin chooses nodes in its own way; here they are chosen as by select/cons_tres")
	case "cray", "cray_aries":
		l.unmodelled("SelectType", p, "Cray's health checks delay a node's next job; here they do not")
		if !strings.Contains(strings.ToUpper(parameters.value), "OTHER_CONS_") {
			kind = "linear"
		}
	}
	// The default is CR_Core_Memory, or whole nodes without regard to memory.
	return l.refine(selection{wholeNodes: kind == "linear", cores: true, memory: kind != "linear"}, parameters)
}

// refine applies SelectTypeParameters, the cluster's or a partition's.
func (l *loader) refine(s selection, p pair) selection {
	for _, word := range words(p.value) {
		switch unit, memory := strings.CutSuffix(strings.ToUpper(word), "_MEMORY"); unit {
		case "CR_CPU", "CR_CORE", "CR_SOCKET", "CR":
			s.cores, s.sockets, s.memory = unit == "CR_CORE", unit == "CR_SOCKET", memory
		case "CR_LLN":
			s.leastLoaded = true
		case "NONE", "CR_CORE_DEFAULT_DIST_BLOCK", "OTHER_CONS_RES", "OTHER_CONS_TRES":
		case "CR_ONE_TASK_PER_CORE":
			l.unmodelled("SelectTypeParameters "+unit, p.with(word), "each task takes a whole core; here a job's CPUs are taken as given, as a log shows them")
		default:
			hint := suggest.Hint(word, strings.Fields("CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory CR_LLN"))
			if hint != "" {
				l.failf(p.where, "unknown %s %q%s", p.key, word, hint)
			}
			l.unmodelled("SelectTypeParameters "+word, p.with(word), "it changes how a job is laid out over nodes; here it has no effect")
		}
	}
	return s
}
