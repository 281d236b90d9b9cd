package scenario

import (
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusters"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/nodelist"
	"dryrack.example/dryrack/internal/experiments/slurmconf"
	"dryrack.example/dryrack/models"
)

// Cluster is a scenario's cluster, as it was read.
type Cluster struct {
	Model *models.Cluster
	// Site is nil unless it was read from Slurm's files.
	Site   *slurmconf.Config
	Inputs []findings.Input
}

// ReadCluster reads the cluster that s names, and keeps its YAML, if it has any.
func (s *Scenario) ReadCluster() (Cluster, error) {
	if s.ClusterYAML == "" && clusters.IsSlurmSite(s.Cluster) {
		return s.readSite()
	}
	if s.ClusterYAML == "" && clusters.IsNodeList(s.Cluster) {
		list, err := nodelist.Read(s.Cluster)
		if err != nil {
			return Cluster{}, err
		}
		s.Cluster = Absolute(s.Cluster)
		return Cluster{Model: list.Cluster, Inputs: []findings.Input{NewInput("cluster", s.Cluster, list.SHA256)}}, s.CheckNoOverrides()
	}
	model, source, err := clusters.Read(s.Cluster, s.ClusterYAML)
	if err != nil {
		return Cluster{}, s.Located("cluster", s.Cluster, err)
	}
	c := Cluster{Model: model}
	if s.ClusterYAML = source.Text; source.SHA256 != "" {
		c.Inputs = []findings.Input{NewInput("cluster", s.Cluster, source.SHA256)}
	} else if s.ClusterYAML == s.from.clusterYAML {
		c.Inputs = s.from.clusterFile
	}
	return c, s.CheckNoOverrides()
}

func (s *Scenario) readSite() (Cluster, error) {
	_, o := SplitPolicy(s.Policy)
	o.Set = append(slices.Clone(s.Set), o.Set...)
	site, err := slurmconf.Load(s.Cluster, o)
	if err != nil {
		return Cluster{}, err
	}
	c := Cluster{Model: site.Cluster, Site: site}
	for _, f := range site.Files {
		c.Inputs = append(c.Inputs, NewInput("cluster", f.Path, f.SHA256))
	}
	return c, nil
}

// CheckNoOverrides refuses what only a site could take.
func (s *Scenario) CheckNoOverrides() error {
	if len(s.Set) > 0 {
		return fmt.Errorf("--set changes a slurm.conf or scontrol's output, and %s is neither: write a scheduler's setting as --policy slurm:KEY=VALUE", s.Cluster)
	}
	if _, o := SplitPolicy(s.Policy); len(o.Set) > 0 {
		return fmt.Errorf("the slurm parameter %s changes a slurm.conf or scontrol's output, and %s is neither: leave it out", o.Set[0], s.Cluster)
	}
	return nil
}

// SlurmPolicy is the name of the default policy.
const SlurmPolicy = "slurm"

// SplitPolicy takes out of a slurm policy's parameters those that change how the site is read.
func SplitPolicy(spec string) (rest string, o slurmconf.Options) {
	name, list, _ := strings.Cut(spec, ":")
	if !strings.EqualFold(strings.TrimSpace(name), SlurmPolicy) {
		return spec, o
	}
	var kept []string
	for item := range strings.SplitSeq(list, ",") {
		key, value, _ := strings.Cut(item, "=")
		if key = strings.TrimSpace(key); slurmconf.Overrides(key) {
			o.Set = append(o.Set, item)
			continue
		}
		if kept = append(kept, item); strings.EqualFold(key, "version") {
			o.Version = strings.TrimSpace(value)
		}
	}
	return name + ":" + strings.Join(kept, ","), o
}
