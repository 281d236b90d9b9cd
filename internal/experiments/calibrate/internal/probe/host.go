package probe

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// host returns the cores and the memory that this process may use, as NVML shows only the GPUs that it may.
func host(root fs.FS, cpus []int) (h samples.Host) {
	read := func(parts ...string) string {
		text, _ := fs.ReadFile(root, path.Join(parts...)) // what cannot be read stays unknown
		return strings.TrimSpace(string(text))
	}
	cores, sockets := map[string]bool{}, map[string]bool{}
	for _, cpu := range cpus {
		dir := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology", cpu)
		if siblings := read(dir, "thread_siblings_list"); siblings != "" {
			cores[siblings], sockets[read(dir, "physical_package_id")] = true, true
		} else {
			cores[dir] = true
		}
	}
	h.Cores, h.Sockets = len(cores), len(sockets)
	if _, err := fmt.Sscanf(read("proc/meminfo"), "MemTotal: %d kB", &h.Memory); err == nil {
		h.Memory <<= 10
	}
	// A container sees the whole machine, and its control groups, of either version, say how much of it is its own.
	for _, group := range regexp.MustCompile(`(?m)^\d+:([^:]*):(.*)$`).FindAllStringSubmatch(read("proc/self/cgroup"), -1) {
		for dir, above := path.Join("/", group[2]), true; above; dir, above = path.Dir(dir), dir != "/" {
			setting := func(name string) string { return read("sys/fs/cgroup", group[1], dir, name) }
			if limit, err := strconv.ParseInt(setting("memory.max")+setting("memory.limit_in_bytes"), 10, 64); err == nil {
				h.Memory = min(h.Memory, limit)
			}
			var quota, period float64
			if _, err := fmt.Sscan(setting("cpu.max")+setting("cpu.cfs_quota_us")+" "+setting("cpu.cfs_period_us"), &quota, &period); err == nil && quota > 0 && period > 0 {
				h.Cores = min(h.Cores, int(math.Ceil(quota/period)))
			}
		}
	}
	return h
}
