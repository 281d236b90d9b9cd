package balance

import (
	"fmt"
	"strings"
)

// patentCase is a cluster and a task file, as a user would write them.
type patentCase struct{ name, about, cluster, tasks string }

func clusterYAML(names, gpus string) string {
	return fmt.Sprintf("version: 1\nnodes:\n  - {names: %q, cpus: 24, memory: 256GiB, gpus: {%s}}\n  - {names: login, cpus: 24, memory: 256GiB}\nnetwork: fdr\n", names, gpus)
}

// taskYAML returns a task of 100 iterations, with some keys changed or added.
func taskYAML(changes ...string) string {
	lines := []string{"version: 1", "iterations: 100", "input: 48GiB", "flops_per_byte: 200", "kernels: 3", "intermediate: 0.5", "state: 4MiB", "received_by: n1"}
next:
	for _, change := range changes {
		key, _, _ := strings.Cut(change, " ")
		for i, line := range lines {
			if strings.HasPrefix(line, key) {
				lines[i] = change
				continue next
			}
		}
		lines = append(lines, change)
	}
	return strings.Join(lines, "\n") + "\n"
}

// The patent gives no workloads, so these are ours.
func scenarios() []patentCase {
	node := clusterYAML("n1", "p100-pcie: 8")
	return []patentCase{
		{"one-gpu", "1 P100, 12 GiB", clusterYAML("n1", "p100-pcie: 1"), taskYAML("input: 12GiB")},
		{"several", "8 P100, 48 GiB", node, taskYAML()},
		{"none", "no GPU at the receiver; 4 nodes of 8", clusterYAML("n[1-4]", "p100-pcie: 8"), taskYAML("received_by: login", "flops_per_byte: 2000")},
		{"mixed", "2 K80, 4 P100 and 2 V100", clusterYAML("n1", "k80: 2, p100-pcie: 4, v100-pcie: 2"), taskYAML()},
		{"skewed", "8 P100, skew 2", node, taskYAML("skew: 2")},
		{"beyond-memory", "160 GiB on 8 P100, which hold 128", node, taskYAML("input: 160GiB")},
		{"many-streams", "kernels of 2 multiprocessors, 8 queues", node, taskYAML("multiprocessors: 2")},
		{"large-state", "256 MiB of state, 2 GiB of input", node, taskYAML("input: 2GiB", "state: 256MiB")},
		{"carried", "half the input's size is carried over", node, taskYAML("carried: 0.5")},
		{"busy", "24 tasks on 2 mixed nodes", clusterYAML("n[1-2]", "p100-pcie: 4, v100-pcie: 4"), taskYAML("iterations: 20", "flops_per_byte: 500", "skew: 0.3", `tasks:
  - {name: small, input: 4GiB, count: 10, every: 2s}
  - {name: large, input: 24GiB, count: 4, every: 5s, arrival: 1s}
  - {name: other, input: 10GiB, count: 8, every: 2s, received_by: n2}
  - {name: login, input: 8GiB, count: 2, every: 10s, received_by: login}`)},
	}
}
