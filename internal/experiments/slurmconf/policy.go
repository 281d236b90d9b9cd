package slurmconf

import (
	"cmp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm"
)

// handOver gives p to policy slurm, and returns what the policy says is lost of it.
func (l *loader) handOver(p pair) (effect string) {
	site, setting := l.Cluster.Site, models.Setting{Name: p.key, Value: p.value, Where: p.where}
	site.Settings = append(site.Settings, setting)
	effect, err := slurm.Check(setting)
	l.keep(err)
	return effect
}

func (l *loader) handOverSettings() {
	for _, p := range l.settings {
		if p.key = spelling(p.key, policyKeys); p.is("AccountingStorageEnforce") {
			p.value = l.enforced(p)
		}
		if p.key == "" || p.value == "" {
			continue
		}
		if factor, ok := strings.CutPrefix(p.key, "PriorityWeight"); ok {
			l.Stated.PriorityWeights[strings.ToLower(factor)] = p.value
		}
		if p.is("PreemptMode") { // listed word by word, like that of a partition or a QOS
			if l.preemptMode(p) > models.PreemptOff && strings.HasSuffix(cmp.Or(l.Stated.PreemptType, "none"), "none") {
				l.notef("PreemptMode has no effect: it needs PreemptType=preempt/partition_prio or preempt/qos.")
			}
			l.handOver(p)
		} else if effect := l.handOver(p); effect != "" {
			l.unmodelled(p.key, p, effect)
		}
	}
}

// enforced returns the words of AccountingStorageEnforce that Slurm knows.
func (l *loader) enforced(p pair) string {
	known := strings.Fields("associations limits nojobs nosteps qos safe wckeys all none 0 1 2")
	return strings.Join(slices.DeleteFunc(words(p.value), func(word string) bool {
		if !among(word, known...) {
			l.notef("%s (%s) has the unknown word %q%s, which enforces nothing here.", p.key, p.where, word, suggest.Hint(word, known))
		}
		return !among(word, known...)
	}), ",")
}

// handOverItems takes the items of the setting key. Slurm passes over one that it does not know, so that is no error.
func (l *loader) handOverItems(key string, list record, known []string) {
	for _, p := range list {
		name, effect := spelling(p.key, known), ""
		written := p.with(strings.TrimSuffix(p.key+"="+p.value, "="))
		switch {
		case name == "":
			effect = "this option is not known" + suggest.Hint(p.key, known) + ", so it has no effect here"
		case p.is(plumbingItems...):
		case p.is("delay_boot"):
			effect = "jobs wait that long before a node is rebooted for its features; here features are fixed"
		case p.is("sched_interval") && p.value == "-1":
			effect = "it switches the main scheduler off; here that runs as by default"
		default:
			effect = l.handOver(pair{name, p.value, p.where})
		}
		if effect != "" {
			l.unmodelled(key+" "+cmp.Or(name, p.key), written, effect)
		}
	}
}
