package traces_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

func submitted(t *testing.T, line string) (entry, string) {
	all, info := readExport(t, "JobID|Partition|Submit|Start|End|Timelimit|AllocTRES|JobName|SubmitLine\n"+
		"5|p|@3600|@3700|@3800|01:00:00|cpu=2,gres/gpu=2,node=2|my -x job|"+line+"\n")
	all[0].Options.Name = ""
	return all[0], strings.Join(info.Notes, " ")
}

func TestSubmitLine(t *testing.T) {
	type needs = models.NodeNeeds
	for line, want := range map[string]models.Options{
		"sbatch job.sh --nice=5 -d afterok:1":                     {},
		"/usr/bin/sbatch -J my -x job --nice job.sh --no-requeue": {Nice: 100},
		"sbatch -Jmy -x job run --nice=1":                         {},
		"sbatch --comment two words --nice=-5 job.sh":             {Nice: -5},
		"sbatch -Hdafterany:1:2 --kill-on-invalid-dep yes job.sh": {Dependency: "afterany:1,afterany:2", KillInvalid: true},
		"sbatch --depend singleton --no-requeue -q hi job.sh":     {Dependency: "singleton", NoRequeue: true, QOS: "hi"},
		"sbatch --wrap srun --exclusive -n 4 x --nice=2":          {Nice: 2},
		"srun --pty -C a&b -w n[1-2] -x m1 bash":                  {Interactive: true, NodeNeeds: needs{Constraint: "a&b", Only: "n[1-2]", Exclude: "m1"}},
		"salloc -w n1 --reservation=r --mem=0":                    {Interactive: true, Reservation: "r", NodeNeeds: needs{AllMemory: true}},
		"sbatch --time-min=10:30 job.sh":                          {MinLimit: 11 * time.Minute},
		"sbatch --time-min=1-0 job.sh":                            {},
		"sbatch -G 2 job.sh":                                      {NodeNeeds: needs{Splits: true}, OpenTasks: true},
		"sbatch -n1 --gres=gpu:1 job.sh":                          {},
		"sbatch --gres=gpu:1 --ntasks-per-node=2 job.sh":          {},
		"sbatch -n2 job.sh":                                       {NodeNeeds: needs{Splits: true}},
		"sbatch -n2 --gres=gpu:1 job.sh":                          {OpenTasks: true},
		"sbatch --gpus=2 -N 2 job.sh":                             {OpenTasks: true},
		"sbatch --begin=now+1hour job.sh":                         {Begin: at(7200)},
		"sbatch -b now+90 job.sh":                                 {Begin: at(3690)},
		"sbatch --begin 00:30 job.sh":                             {Begin: at(88200)},
		"sbatch --begin=noon job.sh":                              {Begin: at(43200)},
		"sbatch --begin=2024-03-05T01:00 job.sh":                  {Begin: at(90000)},
		"sbatch --begin=2020-01-01 job.sh":                        {},
	} {
		got, _ := submitted(t, line)
		assert.Equal(t, want, *got.Options, line)
	}
	got, notes := submitted(t, "sbatch -p q,p --gpus=A100:2 --switches=1 --exclusive=user -d bogus -w n1 job.sh")
	assert.Equal(t, []string{"q,p", "a100"}, []string{got.Partition, got.GPUType})
	for _, ignored := range []string{"--switches (1 record", "--exclusive=user", "--dependency with a value", "--nodelist that names only some"} {
		assert.Contains(t, notes, "Not modelled, so ignored: "+ignored)
	}
}

func TestRequestAndAllocation(t *testing.T) {
	all, info := readExport(t, `JobID|Submit|Start|End|ReqTRES|AllocTRES|SubmitLine
1|@0|@0|@10|cpu=3,gres/gpu=1,mem=1G,node=1|cpu=24,gres/gpu:a40=8,gres/gpu=8,mem=187.50G,node=1|sbatch --exclusive x
2|@1|@1|@11|cpu=1,gres/gpu:a40=12,mem=1G,node=1|cpu=2,gres/gpu:a40=12,mem=2G,node=2|
`)
	asked := models.Resources{GPUs: 1000, CPUs: 3000, Memory: models.GiB}
	assert.Equal(t, models.Request{Resources: models.Resources{GPUs: 1000, CPUs: 3000, Memory: 192000 * models.MiB}, Nodes: 1}, all[0].Request)
	assert.Equal(t, &models.Options{NodeNeeds: models.NodeNeeds{Exclusive: true}, Asked: asked, AskedNodes: 1}, all[0].Options)
	assert.Equal(t, []any{"a40", 2, true}, []any{all[1].GPUType, all[1].Nodes, all[1].Options.Splits})
	assert.InDelta(t, 200, info.GPUSeconds, 0)
}

func TestClockChanges(t *testing.T) {
	const text = "JobID|Submit|Start|End|Elapsed|NCPUS\n1|2024-03-31T01:00:00|2024-03-31T01:30:00|2024-03-31T03:30:00|01:00:00|1\n"
	_, info := mustRead(t, text)
	assert.Contains(t, strings.Join(info.Notes, " "), "an hour off Elapsed")
	jobs, info, err := read(t, text, traces.Options{Timezone: "Europe/Oslo"})
	require.NoError(t, err)
	assert.Equal(t, time.Hour, jobs[0].Duration)
	assert.NotContains(t, strings.Join(info.Notes, " "), "an hour off")
}
