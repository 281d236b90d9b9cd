// Package taskfile reads the YAML that describes one iterative task, or several that arrive over time.
package taskfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

const mostTasks = 2000

func taskKeys() []string {
	return []string{
		"name", "iterations", "input", "flops_per_byte", "kernels", "intermediate", "carried", "state", "skew", "received_by",
		"multiprocessors", "record", "host_memory", "arrival", "count", "every",
	}
}

// Read returns the jobs in a file, and the file and line of each. Keys beside "tasks" are defaults for its items.
func Read(source yamlfile.Source, cluster *models.Cluster) (jobs []device.Job, where []string, err error) {
	root, err := yamlfile.Parse(source)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(root.Entries(), func(v yamlfile.Value) bool { return v.Key() == "nodes" }) {
		root.Fail("this describes a cluster, not a task: write --cluster %s", source.Name)
	}
	defaults := root.Fields(append(taskKeys(), "version", "tasks")...)
	defaults["version"].CheckVersion()
	items := defaults["tasks"].List()
	if defaults["tasks"].Given() && len(items) == 0 {
		defaults["tasks"].Fail("tasks is empty: list at least one")
	} else if len(items) == 0 {
		items = append(items, root)
	}
	for _, item := range items {
		f := defaults
		if defaults["tasks"].Given() {
			f = item.Fields(taskKeys()...)
			for _, key := range taskKeys() {
				if !f[key].Given() && defaults[key].Given() {
					f[key] = defaults[key]
				}
			}
		}
		job, count, every := read(f, cluster), max(int(f["count"].Count(1, mostTasks)), 1), duration(f["every"])
		if f["every"].Given() && !f["count"].Given() {
			f["every"].Fail("every is the time between the tasks of a count: give count too")
		} else if len(jobs)+count > mostTasks {
			item.Fail("this makes more than %s tasks: give fewer", quantity.Commas(mostTasks))
		}
		for i := 0; i < count && root.Err() == nil; i++ {
			jobs, where = append(jobs, job), append(where, item.Where())
			if j := &jobs[len(jobs)-1]; job.Name != "" && count > 1 {
				j.Name = fmt.Sprintf("%s-%d", job.Name, i+1)
			} else if job.Name == "" && count*len(items) > 1 {
				j.Name = strconv.Itoa(len(jobs))
			}
			job.Arrival = job.Arrival.Add(every)
		}
	}
	return jobs, where, root.Err()
}

func read(f map[string]yamlfile.Value, cluster *models.Cluster) device.Job {
	for _, needed := range [][2]string{{"iterations", "20"}, {"input", "48GiB"}, {"flops_per_byte", "200"}} {
		if v := f[needed[0]]; !v.Given() {
			v.Fail("a task needs %s, as in \"%[1]s: %s\"", needed[0], needed[1])
		}
	}
	j := device.Job{
		Name: f["name"].Text(), Arrival: models.Time(duration(f["arrival"])), Skew: number(f["skew"], device.MaxSkew), Receiver: node(f["received_by"], cluster),
		Task: device.Task{
			Iterations: int(f["iterations"].Count(1, math.MaxInt32)), Input: size(f["input"]), FlopsPerByte: number(f["flops_per_byte"], 1e18),
			Kernels: max(int(f["kernels"].Count(1, device.MaxKernels)), 1), Intermediate: number(f["intermediate"], 1e18), Carried: number(f["carried"], 1e18),
			State: size(f["state"]), Multiprocessors: int(f["multiprocessors"].Count(1, math.MaxInt32)), Record: size(f["record"]),
		},
	}
	if f["input"].Given() && j.Input == 0 {
		f["input"].Check(errors.New("is zero: a task needs some input"))
	}
	switch v := f["host_memory"]; strings.ToLower(v.Text()) {
	case "", "pinned":
	case "pageable":
		j.Pageable = true
	default:
		v.Fail("%w", suggest.Unknown("host_memory", v.Text(), []string{"pinned", "pageable"}))
	}
	return j
}

func size(v yamlfile.Value) models.Bytes {
	if !v.Given() || v.Text() == "0" {
		return 0
	}
	n, err := quantity.Bytes(v.Text(), 0)
	if err == nil && n > 1<<60 {
		err = quantity.ErrTooLarge
	}
	v.Check(err)
	return models.Bytes(n)
}

func duration(v yamlfile.Value) time.Duration {
	if !v.Given() {
		return 0
	}
	d, err := quantity.Duration(v.Text(), time.Second)
	v.Check(err)
	return d
}

func number(v yamlfile.Value, most float64) float64 {
	if !v.Given() {
		return 0
	}
	n, err := strconv.ParseFloat(v.Text(), 64)
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange) || math.IsNaN(n):
		v.Check(fmt.Errorf("%w: write it like 200 or 0.5, with no unit", quantity.ErrNotNumber))
	case n < 0:
		v.Check(quantity.ErrNegative)
	case n > most:
		v.Check(fmt.Errorf("is too large: the most is %g", most))
	}
	return math.Abs(n) // not -0
}

// node returns the index of the named node, or of the first.
func node(v yamlfile.Value, cluster *models.Cluster) int {
	if !v.Given() {
		return 0
	}
	name := v.Text()
	if i := slices.IndexFunc(cluster.Nodes, func(n models.Node) bool { return n.Name == name }); i >= 0 {
		return i
	}
	names, all := make([]string, len(cluster.Nodes)), make([]int, len(cluster.Nodes))
	for i := range names {
		names[i], all[i] = cluster.Nodes[i].Name, i
	}
	v.Check(fmt.Errorf("is not a node of %s%s: its nodes are %.200s", cluster.Name, suggest.Hint(name, names), hostlist.NewFolder(names).Append(nil, all)))
	return 0
}
