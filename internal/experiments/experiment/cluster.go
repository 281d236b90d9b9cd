package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/nodelist"
	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/internal/experiments/survey"
	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

type (
	// SlurmSite is a cluster read from Slurm's own files, with what they say beyond the model.
	SlurmSite = slurmconf.Config
	// Unmodelled is a setting of a SlurmSite that affects scheduling and is not modelled.
	Unmodelled = slurmconf.Unmodelled
	// Topology compares a SlurmSite's switches with its nodes.
	Topology = slurmconf.Topology
	// NodeList is a cluster read from the file that comes with a public trace.
	NodeList = nodelist.List
	// Quotas sums up a NodeList that gives the GPUs of virtual clusters by day.
	Quotas = nodelist.Quotas
)

// LoadCluster returns the cluster for a preset's name, "NODESxGPUS", "cpus:N", a YAML file, a trace's node list,
// a slurm.conf or scontrol's output. Empty is the default. The last two also give a site, and take the overrides in set.
func LoadCluster(spec string, set ...string) (*models.Cluster, *SlurmSite, error) {
	spec = cmp.Or(spec, clusterfile.Default)
	if isSlurmSite(spec) {
		site, err := slurmconf.Load(spec, slurmconf.Options{Set: set})
		if err != nil {
			return nil, nil, err
		}
		return site.Cluster, site, nil
	}
	cluster, _, err := loadCluster(spec, "")
	if err == nil && len(set) > 0 {
		return nil, nil, fmt.Errorf("--set changes a slurm.conf or scontrol's output, and %s is neither: leave it out", spec)
	}
	return cluster, nil, err
}

// IsNodeList reports whether spec is the path of a NodeList.
func IsNodeList(spec string) bool {
	if cluster, err := clusterfile.Named(spec); cluster != nil || err != nil {
		return false
	}
	info, err := os.Stat(spec)
	return err == nil && info.Mode().IsRegular() && nodelist.Is(spec) // a pipe cannot be read twice
}

// LoadNodeList reads the node list at path.
func LoadNodeList(path string) (*NodeList, error) { return nodelist.Read(path) }

// isSlurmSite reports whether spec is for slurmconf to read. Any folder is, so that its error says what is missing.
func isSlurmSite(spec string) bool {
	if cluster, err := clusterfile.Named(spec); cluster != nil || err != nil {
		return false
	}
	info, err := os.Stat(spec)
	return err == nil && (info.IsDir() || slurmconf.Is(spec))
}

// loadCluster also returns the YAML that it read, if any.
func loadCluster(spec, text string) (*models.Cluster, yamlfile.Source, error) {
	source := yamlfile.Source{Name: spec, Text: text}
	if text == "" {
		cluster, err := clusterfile.Named(spec)
		if cluster != nil || err != nil {
			return cluster, source, err
		}
		if _, err := os.Stat(spec); errors.Is(err, fs.ErrNotExist) && filepath.Ext(spec) == "" {
			name := filepath.Base(spec)
			return nil, source, fmt.Errorf("unknown cluster %q%s: name a preset (%s), NODESxGPUS such as 135x8, cpus:N, a YAML file or a slurm.conf",
				name, suggest.Hint(name, models.Presets()), strings.Join(models.Presets(), ", "))
		}
		if IsNodeList(spec) {
			list, err := LoadNodeList(spec)
			if err != nil {
				return nil, source, err
			}
			return list.Cluster, source, nil
		}
		if source, err = yamlfile.Read(spec); err != nil {
			return nil, source, err
		}
	}
	root, err := yamlfile.Parse(source)
	if err != nil {
		return nil, source, err
	}
	if !root.IsMap() {
		return nil, source, fmt.Errorf("%s: this is not a cluster's YAML, a slurm.conf or a known node list: if it is a trace, write --trace %s", root.Where(), spec)
	}
	for _, entry := range root.Entries() {
		if key := entry.Key(); key == "trace" || key == "cluster" || key == "policy" {
			entry.Fail("with the key %q this is a scenario, not a cluster: write dryrack run %s", key, spec)
		}
	}
	cluster, err := clusterfile.FromYAML(root, filepath.Base(spec))
	return cluster, source, err
}

// IsCluster reports whether spec names a cluster rather than a trace.
func IsCluster(spec string) bool {
	info, err := os.Stat(spec)
	if err != nil {
		cluster, err := clusterfile.Named(spec)
		return cluster != nil || err != nil || suggest.Hint(spec, models.Presets()) != ""
	}
	if extension := strings.ToLower(filepath.Ext(spec)); extension == ".yaml" || extension == ".yml" || slurmconf.Is(spec) {
		return true
	}
	if !info.Mode().IsRegular() { // a pipe cannot be read twice
		return false
	}
	f, err := textfile.Open(spec)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := f.Head() // the trace reader will report it
	return strings.Contains("\n"+string(head), "\nnodes:") || nodelist.Is(spec)
}

// hosts returns a writer of host lists for the cluster's nodes.
func (e *Experiment) hosts() *hostlist.Folder {
	var names []string
	for i := range e.Cluster.Nodes {
		names = append(names, e.Cluster.Nodes[i].Name)
	}
	return hostlist.NewFolder(names)
}

func (e *Experiment) prepareCluster() error {
	s := &e.Scenario
	if s.ClusterYAML == "" && isSlurmSite(s.Cluster) {
		return e.prepareSite()
	}
	if s.ClusterYAML == "" && IsNodeList(s.Cluster) {
		list, err := LoadNodeList(s.Cluster)
		if err != nil {
			return err
		}
		e.Cluster, e.inputs, s.Cluster = list.Cluster, append(e.inputs, newInput("cluster", s.Cluster, list.SHA256)), absolute(s.Cluster)
		return e.checkNoOverrides()
	}
	cluster, source, err := loadCluster(s.Cluster, s.ClusterYAML)
	if err != nil {
		return s.located("cluster", s.Cluster, err)
	}
	if e.Cluster, s.ClusterYAML = cluster, source.Text; source.SHA256 != "" {
		e.inputs = append(e.inputs, newInput("cluster", s.Cluster, source.SHA256))
	}
	return e.checkNoOverrides()
}

func (e *Experiment) prepareDefaultCluster(ofLog bool) (err error) {
	s := &e.Scenario
	if wanted := s.Cluster == survey.Name; wanted && e.trace == nil {
		return fmt.Errorf("the cluster %s needs a trace: name one with --trace", survey.Name)
	} else if wanted || ofLog && e.Trace.Processors == 0 {
		if e.Cluster, err = survey.Cluster(e.trace.Records()); err == nil {
			s.Cluster = survey.Name
			return e.checkNoOverrides()
		} else if wanted || !errors.Is(err, survey.ErrNoNodes) {
			return fmt.Errorf("%s: %w", s.Trace, err)
		}
	}
	s.Cluster = clusterfile.Default
	switch info := e.described(); {
	case info == nil:
	case info.Processors > 0:
		s.Cluster = fmt.Sprintf("cpus:%d", info.Processors)
	case info.Format == "swf" || info.Format == "batsim":
		e.notef("The trace does not state its machine, so the default cluster is used: pass --cluster cpus:N for its own.")
	case hasOwnNodes(info): // the default's 24 cores a node would refuse many of its jobs
		s.Cluster = clusterfile.DefaultSize
	}
	return e.prepareCluster()
}
