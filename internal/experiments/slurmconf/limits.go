package slurmconf

import (
	"errors"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
)

// limitKind is one of sacctmgr's limits, under all its names. Without a TRES, its value is a list of them.
type limitKind struct {
	names []string
	scope models.Scope
	of    models.TRES
}

var limitKinds = []limitKind{
	{[]string{"GrpTRES"}, models.PerGroup, ""},
	{[]string{"GrpJobs"}, models.PerGroup, models.RunningJobs},
	{[]string{"GrpSubmit", "GrpSubmitJobs"}, models.PerGroup, models.SubmittedJobs},
	{[]string{"GrpCPUs"}, models.PerGroup, models.TRESCPU},
	{[]string{"GrpNodes"}, models.PerGroup, models.TRESNode},
	{[]string{"GrpMem", "GrpMemory"}, models.PerGroup, models.TRESMemory},
	{[]string{"MaxTRESPA", "MaxTRESPerAccount"}, models.PerAccount, ""},
	{[]string{"MaxJobsPA", "MaxJobsPerAccount"}, models.PerAccount, models.RunningJobs},
	{[]string{"MaxSubmitPA", "MaxSubmitJobsPA", "MaxSubmitJobsPerAccount"}, models.PerAccount, models.SubmittedJobs},
	{[]string{"MaxTRESPU", "MaxTRESPerUser"}, models.PerUser, ""},
	{[]string{"MaxJobs", "MaxJobsPU", "MaxJobsPerUser"}, models.PerUser, models.RunningJobs},
	{[]string{"MaxSubmit", "MaxSubmitJobs", "MaxSubmitPU", "MaxSubmitJobsPU", "MaxSubmitJobsPerUser"}, models.PerUser, models.SubmittedJobs},
	{[]string{"MaxCPUsPU", "MaxCPUsPerUser"}, models.PerUser, models.TRESCPU},
	{[]string{"MaxNodesPU", "MaxNodesPerUser"}, models.PerUser, models.TRESNode},
	{[]string{"MaxTRES", "MaxTRESPerJob", "MaxTRESPJ"}, models.PerJob, ""},
	{[]string{"MaxWall", "MaxWallDurationPerJob"}, models.PerJob, models.WallMinutes},
	{[]string{"MaxCPUs", "MaxCPUsPerJob"}, models.PerJob, models.TRESCPU},
	{[]string{"MaxNodes", "MaxNodesPerJob"}, models.PerJob, models.TRESNode},
	{[]string{"MaxTRESPerNode", "MaxTRESPN"}, models.PerNode, ""},
	{[]string{"MinTRES", "MinTRESPerJob"}, models.AtLeast, ""},
	{[]string{"MinCPUs", "MinCPUsPerJob"}, models.AtLeast, models.TRESCPU},
}

var limitGaps = slices.Concat(
	alike("GrpTRESMins GrpCPUMins GrpWall", "jobs wait once this budget is spent; here there is no budget"),
	alike(`GrpTRESRunMins GrpCPURunMins MaxTRESRunMins MaxTRESRunMinsPA MaxTRESRunMinsPU MaxTRESRunMinsPerAccount MaxTRESRunMinsPerUser`,
		"jobs wait while the running ones have that much time left between them; here they do not"),
	alike("MaxTRESMins MaxTRESMinsPerJob MaxCPUMins MaxCPUMinsPerJob", "it bounds a job's size times its time limit; here nothing does"),
	alike("GrpJobsAccrue MaxJobsAccrue MaxJobsAccruePA MaxJobsAccruePU MaxJobsAccruePerAccount MaxJobsAccruePerUser",
		"only that many waiting jobs gain priority with age; here all do"),
	alike("MinPrioThresh MinPrioThreshold", "jobs below that priority reserve nothing; here they do"),
	alike("UsageThres UsageThreshold", "jobs wait while their association's usage is above it; here they do not"),
	alike("LimitFactor", "it scales the associations' limits; here they hold as given"),
)

func alike(names, effect string) (gaps []gap) {
	for name := range strings.FieldsSeq(names) {
		gaps = append(gaps, gap{name, "-1", effect})
	}
	return gaps
}

func withLimits(keys string) []string {
	all := strings.Fields(keys)
	for _, kind := range limitKinds {
		all = append(all, kind.names...)
	}
	return all
}

// tresNamed returns "" for a TRES that is not modelled.
func tresNamed(name string) models.TRES {
	of := models.TRES(strings.Replace(strings.ToLower(name), "gres:", "gres/", 1))
	if slices.Contains([]models.TRES{models.TRESCPU, models.TRESMemory, models.TRESNode, models.TRESBilling, models.TRESGPU}, of) ||
		strings.HasPrefix(string(of), string(models.TRESGPU)+":") {
		return of
	}
	return ""
}

// tracked reports whether Slurm counts of, which for GPUs it does only if told to.
func (l *loader) tracked(of models.TRES) bool {
	return !strings.HasPrefix(string(of), "gres/") || among(string(of), words(l.settings.value("AccountingStorageTRES"))...)
}

// setLimit changes limits by p, if it is one. As in sacctmgr, a list changes only what it names, and -1 clears.
func (l *loader) setLimit(limits *[]models.Limit, p pair) {
	i := slices.IndexFunc(limitKinds, func(k limitKind) bool { return p.is(k.names...) })
	if i < 0 {
		return
	}
	kind := limitKinds[i]
	set := func(of models.TRES, amount pair) {
		*limits = slices.DeleteFunc(*limits, func(o models.Limit) bool { return o.Scope == kind.scope && o.Of == of })
		if unlimited(amount.value) {
			return
		}
		limit := models.Limit{Scope: kind.scope, Of: of}
		switch of {
		case models.TRESMemory:
			limit.Amount = int64(l.megabytes(amount) / models.MiB)
		case models.WallMinutes:
			if l.span(amount) == models.Unlimited {
				return
			}
			limit.Amount = int64(l.timeLimit(amount) / time.Minute)
		default:
			limit.Amount = l.count(amount, 1<<50)
		}
		if l.tracked(of) {
			*limits = append(*limits, limit)
		} else {
			l.notef("Limits on %s are dropped: Slurm counts it only if AccountingStorageTRES lists it.", of)
		}
	}
	if kind.of != "" {
		set(kind.of, p)
		return
	}
	for _, item := range items(p) {
		switch of := tresNamed(item.key); {
		case item.value == "":
			l.check(p, errors.New("is not a list of TRES: write it like cpu=64,gres/gpu=8, with -1 to clear one"))
		case of != "":
			set(of, pair{p.key + " " + item.key, item.value, p.where})
		case strings.Contains(item.key, "/") || item.is("energy", "vmem", "pages"):
			l.unmodelled("Limit on "+item.key, item, "jobs wait at this limit; here only CPUs, memory, nodes, billing and GPUs are limited")
		default:
			l.choice(pair{"TRES", item.key, p.where}, "cpu", "mem", "node", "billing", "gres/gpu")
		}
	}
}
