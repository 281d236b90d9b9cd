package effects

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// Fault is a failure in the storage, until it is rebuilt or repaired.
type Fault struct {
	From, To models.Time
	perf.Faults
}

// ParseFaults reads faults like at=2d,disks=2,for=6h, with semicolons between them. moment reads a time.
func (s *Settings) ParseFaults(text string, moment func(string) (models.Time, error)) error {
	storage := s.Cluster.StorageOrDefault()
	for item := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		f, lasts := Fault{From: s.First}, time.Duration(0)
		count := func(to *int, value string, most int) error {
			n, err := quantity.Count(value, 0, int64(most))
			*to = int(n)
			return err
		}
		err := options("storage fault", item, []string{"at", "for", "data_controllers", "index_controllers", "disks"}, func(key, value string) (err error) {
			switch key {
			case "at":
				f.From, err = moment(value)
			case "for":
				if lasts, err = quantity.Duration(value, time.Second); err == nil && lasts <= 0 {
					err = errors.New("must be above 0")
				}
			case "data_controllers":
				err = count(&f.DataControllers, value, storage.DataControllers)
			case "index_controllers":
				err = count(&f.IndexControllers, value, storage.IndexControllers)
			case "disks":
				err = count(&f.Disks, value, storage.DataControllers*storage.Disks)
			}
			return err
		})
		if err != nil {
			return err
		} else if f.Faults == (perf.Faults{}) {
			return fmt.Errorf("storage fault %q names nothing that fails: add data_controllers=1, index_controllers=1 or disks=2", item)
		}
		f.To = f.From.Add(cmp.Or(lasts, s.Machine.Service(f.Faults).Rebuild.Round(time.Second), DefaultFailures().Repair))
		s.Faults = append(s.Faults, f)
	}
	return nil
}

// degraded returns the storage's capacities as they change, and the stretches in which something has failed. Faults that overlap add up.
func (s *Settings) degraded() (changes []sim.CapacityChange, spells []results.StorageFault) {
	var edges []models.Time
	for _, f := range s.Faults {
		edges = append(edges, f.From, f.To)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i, at := range edges {
		var sum perf.Faults
		for _, f := range s.Faults {
			if f.From <= at && at < f.To {
				sum = perf.Faults{IndexControllers: sum.IndexControllers + f.IndexControllers, DataControllers: sum.DataControllers + f.DataControllers, Disks: sum.Disks + f.Disks}
			}
		}
		service, healthy := s.Machine.Service(sum), s.Machine.Service(perf.Faults{})
		changes = append(changes,
			sim.CapacityChange{At: at, Resource: int(perf.StorageData), Capacity: float64(service.Read)},
			sim.CapacityChange{At: at, Resource: int(perf.StorageIndex), Capacity: float64(service.Opens)})
		if sum != (perf.Faults{}) {
			spells = append(spells, results.StorageFault{
				Start: results.Figure(at.Seconds()), End: results.Figure(edges[i+1].Seconds()),
				DataControllers: sum.DataControllers, IndexControllers: sum.IndexControllers, Disks: sum.Disks, Outage: service.Outage,
				Read: results.Figure(service.Read / healthy.Read), Opens: results.Figure(service.Opens / healthy.Opens),
			})
		}
	}
	return changes, spells
}
