// Package slurmconf reads a Slurm site from the files that its administrator has:
// slurm.conf and its companions, and the output of scontrol, sacctmgr and sshare.
// It follows Slurm's manuals and what Slurm 22.05 was seen to do. A setting that
// affects scheduling and has no place in the model is listed, never dropped in silence.
package slurmconf

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"dryrack.example/dryrack/models"
)

const origin = "as given in Slurm's configuration"

// Options change what is read.
type Options struct {
	// Set holds overrides, each like a line of slurm.conf.
	Set []string
	// Version is Slurm's, such as "24.11". Empty is what the input states, or else 22.05.
	Version string
}

// Config is a site as read.
type Config struct {
	// Cluster has the default partition first.
	Cluster *models.Cluster
	// Files are all that were read, the main one first.
	Files []File
	// Notes say what was assumed, dropped or inconsistent.
	Notes       []string
	NotModelled []Unmodelled
	Stated      Stated

	shapes       map[string]*shape
	defaultShape *shape
	killInvalid  bool
	noRequeue    bool
}

// File is an input, with the hash of its bytes as stored.
type File struct{ Path, SHA256 string }

// Unmodelled is one kind of setting that affects scheduling and is not modelled. Value is that of its first use.
type Unmodelled struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Where  string `json:"where"`
	Effect string `json:"effect"`
}

func (u Unmodelled) String() string {
	key := u.Name
	if i := strings.LastIndexByte(key, ' '); i > 0 && strings.HasPrefix(strings.ToLower(u.Value), strings.ToLower(key[i+1:])) {
		key = key[:i] // the name ends in the value that sets this kind apart
	}
	return fmt.Sprintf("%s=%s (%s): %s.", key, u.Value, u.Where, u.Effect)
}

// Stated is what the input says, where the model holds something else or nothing. An empty string was not set.
type Stated struct {
	SchedulerType, SchedulerParameters        string
	SelectType                                string
	PriorityType, PreemptType, TopologyPlugin string
	DefaultPartition                          string
	// Selection holds the settings that say what a job is given, as KEY=VALUE.
	Selection []string
	// PriorityWeights go by the rest of their names, in lower case.
	PriorityWeights map[string]string
	NodeStates      map[string]int
	// System is what nodes keep from jobs, and so is not in the Cluster.
	System models.Resources
	// Topology is nil unless switches were read.
	Topology *Topology
}

// Topology compares the switches with the nodes.
type Topology struct {
	Switches  int `json:"switches"`
	Leaves    int `json:"leaf_switches"`
	Listed    int `json:"nodes_listed"`
	Undefined int `json:"listed_but_undefined"`
	Unlisted  int `json:"defined_but_not_listed"`
}

// loader gathers the input's lines, applies the overrides, and only then builds the model,
// since lines may come in any order.
type loader struct {
	*Config
	report
	// folder is where the companion files lie.
	folder string
	// release is Slurm's version, as 2205 for 22.05.
	release int

	settings record
	// items are those of SchedulerParameters.
	items                           record
	nodes                           map[string]*nodeLine
	nodeDefaults, partitionDefaults record
	partitions, switches, downNodes []record
	nodeSets                        map[string]record
	// accountChanges are the overrides of accounts, users and QOS.
	accountChanges []record
	// added gives each node from an override the node that it is like.
	added   map[string]string
	removed map[string]bool

	// index and layouts are by name and in the order of Cluster.Nodes.
	index   map[string]int
	layouts []layout
	// uses counts the uses of each of NotModelled.
	uses map[string]int
}

// Load reads the site at path, which Is accepts.
func Load(path string, o Options) (*Config, error) {
	l := &loader{
		Config: &Config{Cluster: &models.Cluster{Site: &models.Site{}, Origin: origin}},
		nodes:  map[string]*nodeLine{}, nodeSets: map[string]record{},
		added: map[string]string{}, removed: map[string]bool{}, uses: map[string]int{},
	}
	for _, step := range []func(){
		func() { l.readMain(path) },
		func() { l.override(o) },
		l.buildSettings, l.buildNodes, l.buildPartitions, l.buildTopology, l.checkGres, l.buildAccounts,
	} {
		if step(); l.err != nil {
			return nil, l.err
		}
	}
	l.Cluster.Name = cmp.Or(l.settings.value("ClusterName"), filepath.Base(path))
	for i, u := range l.NotModelled {
		if more := l.uses[u.Name] - 1; more > 0 {
			l.NotModelled[i].Where += fmt.Sprintf(" and %d more", more)
		}
	}
	l.Notes, l.Files = l.notes, l.files
	return l.Config, nil
}

// unmodelled lists p under name, once however many lines have it.
func (l *loader) unmodelled(name string, p pair, effect string) {
	if l.uses[name]++; l.uses[name] == 1 {
		l.NotModelled = append(l.NotModelled, Unmodelled{name, p.value, p.where, effect})
	}
}
