package limit

import "dryrack.example/dryrack/models"

// name returns Slurm's reason for a job that the limit stops. The owner is "QOS" or "Assoc".
func name(owner string, l models.Limit) string {
	word, known := map[models.TRES]string{
		models.TRESCPU: "Cpu", models.TRESMemory: "Memory", models.TRESNode: "Node", models.TRESBilling: "Billing",
		models.RunningJobs: "Jobs", models.SubmittedJobs: "SubmitJobs", models.WallMinutes: "WallDuration",
	}[l.Of]
	if !known {
		word = "GRES"
	}
	// The names are not regular: only some end in Limit, and some cut a word short.
	suffix := "Limit"
	if word == "Memory" || word == "Billing" || word == "GRES" {
		suffix = ""
	}
	if word == "Memory" && owner == "Assoc" {
		word = "Mem"
	}
	if word == "SubmitJobs" && l.Scope != models.PerGroup {
		word = "SubmitJob"
	}
	switch {
	case l.Scope == models.PerGroup && l.Of == models.TRESMemory:
		return owner + "GrpMemLimit"
	case l.Scope == models.PerGroup:
		return owner + "Grp" + word + suffix
	case l.Scope == models.PerAccount:
		return "Max" + word + "PerAccount"
	case l.Scope == models.PerUser && owner == "Assoc":
		return owner + "Max" + word + suffix
	case l.Scope == models.PerUser:
		return owner + "Max" + word + "PerUser" + suffix
	case l.Scope == models.PerJob:
		return owner + "Max" + word + "PerJob" + suffix
	case l.Scope == models.PerNode:
		return owner + "Max" + word + "PerNode"
	case l.Of == models.TRESCPU:
		return owner + "MinCpuNotSatisfied"
	}
	return owner + "Min" + word
}
