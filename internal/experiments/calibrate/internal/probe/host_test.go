package probe

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

func TestTheHostIsWhatAContainerMayUse(t *testing.T) {
	const gib = 1 << 30
	for name, c := range map[string]struct {
		files map[string]string
		want  samples.Host
	}{
		"no limit": {map[string]string{"proc/self/cgroup": "0::/", "sys/fs/cgroup/memory.max": "max", "sys/fs/cgroup/cpu.max": "max 100000"},
			samples.Host{Cores: 4, Sockets: 2, Memory: 8 * gib}},
		"version 2": {map[string]string{"proc/self/cgroup": "0::/job/step", "sys/fs/cgroup/job/memory.max": "1073741824\n", "sys/fs/cgroup/cpu.max": "250000 100000\n"},
			samples.Host{Cores: 3, Sockets: 2, Memory: gib}},
		"version 1": {map[string]string{
			"proc/self/cgroup": "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "2147483648",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
		}, samples.Host{Cores: 2, Sockets: 2, Memory: 2 * gib}},
	} {
		c.files["proc/meminfo"] = "MemTotal:        8388608 kB\nMemFree: 1 kB"
		var cpus []int
		for cpu := range 8 { // two threads to a core, and two cores to a socket
			dir := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/", cpu)
			c.files[dir+"thread_siblings_list"], c.files[dir+"physical_package_id"] = fmt.Sprintf("%d,%d", cpu%4, cpu%4+4), fmt.Sprint(cpu%4/2)
			cpus = append(cpus, cpu)
		}
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, c.want, host(root, cpus), name)
	}
}
