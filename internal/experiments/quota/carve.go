package quota

import (
	"errors"
	"fmt"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// rest is the partition of the nodes that no quota takes, for the accounts that have none.
const rest = "no-quota"

// Total returns the GPUs of all the quotas.
func Total(quotas []Quota) (gpus int) {
	for _, q := range quotas {
		gpus += q.GPUs
	}
	return gpus
}

// Carve gives each quota the first nodes that are left, as a partition named after its account.
// The default partition, which may be empty, has the rest.
func Carve(cluster *models.Cluster, quotas []Quota) error {
	if len(cluster.Partitions) > 0 || cluster.Site != nil {
		return errors.New("the cluster has partitions or rules of its own: leave out the quotas, or give them there as limits such as GrpTRES")
	}
	if has := cluster.Resources().GPUs.Whole(); Total(quotas) > has {
		return fmt.Errorf("the quotas add up to %d GPUs, and the cluster has %d: lower them, or name a larger --cluster", Total(quotas), has)
	}
	partitions, taken := []models.Partition{{Name: rest}}, make([]bool, len(cluster.Nodes))
	for _, q := range quotas {
		p, left := models.Partition{Name: q.Account}, q.GPUs
		for node := 0; node < len(taken) && left > 0; node++ {
			if gpus := cluster.Nodes[node].Resources().GPUs.Whole(); !taken[node] && gpus > 0 && gpus <= left {
				p.Nodes, taken[node], left = append(p.Nodes, node), true, left-gpus
			}
		}
		if left > 0 {
			return fmt.Errorf("the quota of %s is %d GPUs, and whole nodes give it %d: change it, or name a --cluster with smaller nodes",
				textfile.Quote(q.Account), q.GPUs, q.GPUs-left)
		}
		partitions = append(partitions, p)
	}
	for node := range taken {
		if !taken[node] {
			partitions[0].Nodes = append(partitions[0].Nodes, node)
		}
	}
	cluster.Partitions = partitions
	return nil
}

// Router returns what sends a job to its account's partition.
func Router(quotas []Quota) func(*models.Job) {
	partition := map[string]string{}
	for _, q := range quotas {
		partition[q.Account] = q.Account
	}
	return func(j *models.Job) { j.Partition = partition[j.Account] }
}

// Strays describes the jobs whose account has no quota, or is empty if there are none.
func Strays(quotas []Quota, jobs sim.Source) string {
	var accounts []string
	for _, q := range quotas {
		accounts = append(accounts, q.Account)
	}
	count, first, covered := 0, "", map[string]bool{}
	for _, account := range accounts {
		covered[account] = true
	}
	lender, lends := jobs.(interface{ Reuse(*models.Job) })
	for j, err := jobs.Next(); err == nil; j, err = jobs.Next() { // the run itself will report an error
		if j.Account == "" || !covered[j.Account] {
			if count++; count == 1 {
				first = j.Account
			}
		}
		if lends {
			lender.Reuse(j)
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("No quota covers %s, the first of account %s%s", quantity.Plural(count, "job"), textfile.Quote(first), suggest.Hint(first, accounts))
}
