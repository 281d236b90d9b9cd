package slurm

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/bitset"
	"dryrack.example/dryrack/models"
)

// site is the cluster's rules, worked out for a run.
type site struct {
	hardware   *models.Cluster
	rules      models.Site
	has        models.Resources
	partitions []*partition
	qos        map[string]*models.QOS
	// The highest priorities, by which the others are divided.
	topQOS, topFactor, topAssociation int
	// equalPartitions says that none has a higher tier.
	equalPartitions bool
}

type partition struct {
	models.Partition
	number int
	nodes  bitset.Set
	has    models.Resources
	// ofType counts its GPUs, under each type's TRES.
	ofType   map[models.TRES]int64
	qos      *models.QOS
	overTime seconds
}

func newSite(cluster *models.Cluster, set *settings) site {
	s := site{hardware: cluster, has: cluster.Resources(), qos: map[string]*models.QOS{}, equalPartitions: true}
	if cluster.Site != nil {
		s.rules = *cluster.Site
	}
	for i := range s.rules.QOS {
		q := &s.rules.QOS[i]
		s.qos[strings.ToLower(q.Name)], s.topQOS = q, max(s.topQOS, q.Priority)
	}
	for _, a := range s.rules.Associations {
		s.topAssociation = max(s.topAssociation, a.Priority)
	}
	all := cluster.Partitions
	if len(all) == 0 {
		all = []models.Partition{{}}
		for node := range cluster.Nodes {
			all[0].Nodes = append(all[0].Nodes, node)
		}
	}
	for number, given := range all {
		p := &partition{
			Partition: given, number: number, nodes: bitset.Of(len(cluster.Nodes), given.Nodes), has: cluster.ResourcesOf(given.Nodes),
			ofType: map[models.TRES]int64{}, qos: s.qos[strings.ToLower(given.QOS)], overTime: set.overTimeLimit,
		}
		if given.OverTimeLimit != nil {
			p.overTime = min(wholeSeconds(*given.OverTimeLimit), century)
		}
		for _, node := range given.Nodes {
			for _, g := range cluster.Nodes[node].GPUs {
				p.ofType[tresOf(g.Type.Name)] += int64(g.Count)
			}
		}
		s.partitions, s.topFactor = append(s.partitions, p), max(s.topFactor, p.JobFactor)
		s.equalPartitions = s.equalPartitions && p.Tier == all[0].Tier
	}
	return s
}

func tresOf(gpuType string) models.TRES {
	return models.TRESGPU + ":" + models.TRES(strings.ToLower(gpuType))
}

func preempts(a, b *models.QOS) bool {
	return a != nil && b != nil && a != b && slices.ContainsFunc(a.Preempts, func(name string) bool { return strings.EqualFold(name, b.Name) })
}
