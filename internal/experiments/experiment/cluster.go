package experiment

import (
	"errors"
	"fmt"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/experiments/survey"
	"dryrack.example/dryrack/internal/hostlist"
)

// hosts returns a writer of host lists for the cluster's nodes.
func (e *Experiment) hosts() *hostlist.Folder {
	var names []string
	for i := range e.Cluster.Nodes {
		names = append(names, e.Cluster.Nodes[i].Name)
	}
	return hostlist.NewFolder(names)
}

func (e *Experiment) prepareCluster() error {
	c, err := e.Scenario.ReadCluster()
	e.Cluster, e.Site, e.inputs = c.Model, c.Site, append(e.inputs, c.Inputs...)
	if e.Site != nil {
		e.Notes = append(e.Notes, e.Site.Notes...)
	}
	return err
}

func (e *Experiment) prepareDefaultCluster(ofLog bool) (err error) {
	s := &e.Scenario
	if wanted := s.Cluster == survey.Name; wanted && e.trace == nil {
		return fmt.Errorf("the cluster %s needs a trace: name one with --trace", survey.Name)
	} else if wanted || ofLog && e.Trace.Processors == 0 {
		if e.Cluster, err = survey.Cluster(e.trace.Records()); err == nil {
			s.Cluster = survey.Name
			return s.CheckNoOverrides()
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

// Capacity is what generated jobs are sized for.
func (e *Experiment) Capacity() int64 {
	has := e.Cluster.Resources()
	if len(e.Cluster.Partitions) > 0 {
		has = e.Cluster.ResourcesOf(e.Cluster.Partitions[0].Nodes)
	}
	if has.GPUs > 0 {
		return int64(has.GPUs)
	}
	return int64(has.CPUs)
}

// Hardware is a text that is the same for clusters on which jobs with a model are equally fast.
func (e *Experiment) Hardware() string {
	return fmt.Sprint(powerOrigins(e.Cluster), e.Cluster.NetworkOrDefault().AllReduce)
}
