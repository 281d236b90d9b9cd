package slurmconf

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/slurm"
)

func TestThePolicyIsAskedAboutItsSettings(t *testing.T) {
	c := load(t, write(t, `NodeName=n
SchedulerParameters=bf_window=60
SchedulerParameters=BF_Window=90,bf_busy_nodes,bf_intervall=5,KillWait=9,sched_interval=-1,step_retry_count=3,max_script_size=9
PreemptParameters=strict_order,youngest_first
PriorityFlags=DEPTH_OBLIVIOUS Epilog=/e AccountingStorageEnforce=qos,limit PreemptMode=CANCEL,WITHIN
`))
	assert.ElementsMatch(t, []string{"SchedulerParameters bf_busy_nodes", "SchedulerParameters bf_intervall", "SchedulerParameters KillWait",
		"SchedulerParameters sched_interval", "PreemptParameters strict_order", "PriorityFlags", "Epilog", "PreemptMode WITHIN"}, gaps(c))
	assert.Regexp(t, `SchedulerParameters=bf_intervall=5 \(\S+:3\): .*did you mean "bf_interval"`, fmt.Sprint(c.NotModelled))
	assert.Subset(t, settings(c), map[string]string{"bf_window": "90", "youngest_first": "", "AccountingStorageEnforce": "qos"})
	assert.NotContains(t, settings(c), "KillWait")
	assert.Regexp(t, `SchedulerParameters \(\S+:2\) is ignored`, notes(c))
	assert.Contains(t, notes(c), "PreemptMode has no effect")
	assert.Contains(t, notes(c), `unknown word "limit"`)
}

// The policy's list of names and ours must not drift apart.
func TestThePolicyKnowsWhatItIsGiven(t *testing.T) {
	for _, name := range slices.Concat(policyKeys, schedulerItems, preemptItems) {
		if !among(name, plumbingItems...) && name != "delay_boot" {
			effect, _ := slurm.Check(models.Setting{Name: name})
			assert.NotContains(t, effect, "unknown", name)
		}
	}
}
