package validate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// groups sorts the jobs by a key, and returns the groups in the keys' order.
func groups[K cmp.Ordered](l *Log, key func(*job) K, name func(K) string) (list []findings.Group) {
	members := map[K][]int{}
	for i := range l.jobs {
		k := key(&l.jobs[i])
		members[k] = append(members[k], i)
	}
	for _, k := range slices.Sorted(maps.Keys(members)) {
		list = append(list, l.group(name(k), members[k]))
	}
	return list
}

func (l *Log) overTime(clock findings.Clock) []findings.Group {
	first := l.jobs[0].submit
	step := stepFor(l.jobs[len(l.jobs)-1].submit.Sub(first))
	// The pieces begin at a round time of day.
	offset := time.Duration(0)
	if clock.Dated {
		_, zone := time.Unix(clock.Epoch, int64(first)).In(clock.Zone).Zone()
		offset = time.Duration(clock.Epoch+int64(zone)) * time.Second
	}
	first -= models.Time((time.Duration(first) + offset) % min(step, quantity.Day))
	return groups(l, func(j *job) time.Duration { return j.submit.Sub(first) / step * step },
		func(since time.Duration) string { return clock.Format(first + models.Time(since)) })
}

func (l *Log) byName(of func(*job) string) []findings.Group {
	list := groups(l, of, func(name string) string { return name })
	slices.SortStableFunc(list, func(a, b findings.Group) int { return b.Jobs - a.Jobs })
	return list
}

func (l *Log) byPartition() []findings.Group {
	return l.byName(func(j *job) string { return j.partition })
}

func (l *Log) byUser() []findings.Group { return l.byName(func(j *job) string { return j.user }) }

// bySize goes by powers of two: of GPUs, and then of CPUs for the jobs without any.
func (l *Log) bySize() []findings.Group {
	const cpuClasses = 64
	class := func(size float64) int { return bits.Len(uint(max(math.Ceil(size), 1)) - 1) }
	return groups(l, func(j *job) int {
		if j.size.GPUs > 0 {
			return class(j.size.GPUs.Float())
		}
		return cpuClasses + class(j.size.CPUs.Float())
	}, func(k int) string {
		unit, most := map[bool]string{true: "GPU", false: "CPU"}[k < cpuClasses], 1<<(k%cpuClasses)
		if most <= 2 {
			return quantity.Plural(most, unit)
		}
		return fmt.Sprintf("%d-%d %ss", most/2+1, most, unit)
	})
}

func sizeOf(r models.Resources) string {
	if r.GPUs > 0 {
		return r.GPUs.String()
	}
	return r.CPUs.String()
}

// partitionOf returns the first partition of a list, or nil if the cluster has no such.
func (l *Log) partitionOf(list string) *models.Partition {
	name, _, _ := strings.Cut(list, ",")
	if at := slices.IndexFunc(l.cluster.Partitions, func(p models.Partition) bool { return p.Name == name }); at >= 0 {
		return &l.cluster.Partitions[at]
	}
	return nil
}
