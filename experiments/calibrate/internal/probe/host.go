package probe

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"dryrack.example/dryrack/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/experiments/calibrate/internal/samples"
)

// host returns the cores and the memory that this process may use, as NVML shows only the GPUs that it may.
func host() (h samples.Host) {
	read := func(name string) string {
		text, _ := os.ReadFile(name) // what cannot be read stays unknown
		return strings.TrimSpace(string(text))
	}
	cores, sockets := map[string]bool{}, map[string]bool{}
	for _, cpu := range driver.AllowedCPUs() {
		dir := fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/", cpu)
		if siblings := read(dir + "thread_siblings_list"); siblings != "" {
			cores[siblings], sockets[read(dir+"physical_package_id")] = true, true
		} else {
			cores[dir] = true
		}
	}
	h.Cores, h.Sockets = len(cores), len(sockets)
	if _, err := fmt.Sscanf(read("/proc/meminfo"), "MemTotal: %d kB", &h.Memory); err == nil {
		h.Memory <<= 10
	}
	_, group, _ := strings.Cut(read("/proc/self/cgroup"), "0::")
	for dir := path.Join("/", group); ; dir = path.Dir(dir) {
		if limit, err := strconv.ParseInt(read("/sys/fs/cgroup"+dir+"/memory.max"), 10, 64); err == nil {
			h.Memory = min(h.Memory, limit)
		}
		if dir == "/" {
			return h
		}
	}
}
