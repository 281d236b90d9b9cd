package slurm

// caps counts the jobs that one backfill pass has looked at, for bf_max_job_user and its like.
type caps struct {
	*settings
	on     bool
	counts map[capKey]int
}

func newCaps(s *settings) caps {
	return caps{s, s.maxUser|s.maxPartition|s.maxAssociation|s.maxUserPartition != 0, map[capKey]int{}}
}

type capKey struct {
	kind          int
	user, account string
	partition     int
}

func (k *caps) reset() { clear(k.counts) }

// admit counts e, unless a cap hides it from this pass.
func (k *caps) admit(e *entry) bool {
	return !k.on || k.count(e)
}

func (k *caps) count(e *entry) bool {
	user, partition := e.job.User(), e.partition.number
	limits := [...]int{k.maxUser, k.maxPartition, k.maxAssociation, k.maxUserPartition}
	keys := [...]capKey{{0, user, "", 0}, {1, "", "", partition}, {2, user, e.job.Account(), 0}, {3, user, "", partition}}
	for i, limit := range limits {
		if limit > 0 && k.counts[keys[i]] >= limit {
			return false
		}
	}
	for i, limit := range limits {
		if limit > 0 {
			k.counts[keys[i]]++
		}
	}
	return true
}
