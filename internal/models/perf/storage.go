package perf

import (
	"fmt"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// Faults counts what has failed in the storage, and is not yet rebuilt or repaired.
type Faults struct {
	IndexControllers, DataControllers int
	// Disks are those outside the failed controllers.
	Disks int
}

// Service is what the storage gives all its clients together.
type Service struct {
	// Read and Write are of users' data, if it does only that.
	Read, Write models.Bandwidth
	// Opens is the rate of file operations.
	Opens  models.PerSecond
	Usable models.Bytes
	// Rebuild is the time until lost data is protected again, if the storage is full. The rates allow for it.
	Rebuild time.Duration
	// Outage says why nothing can be read, or is empty. The rates are then zero.
	Outage string
}

// Service returns what the storage gives with those faults. Each data controller is taken to have one adapter.
func (m *Machine) Service(f Faults) Service {
	s, p := m.storage, m.storage.Protection
	disks := float64(s.DataControllers) * float64(s.Disks)
	service := Service{Usable: models.Bytes(min(disks*float64(s.DiskSize)/p.WriteCost(), float64(models.MaxMemory))), Outage: outage(s, f)}
	if service.Outage != "" {
		return service
	}
	up := models.Bandwidth(s.DataControllers - f.DataControllers)
	read, write := up*min(s.Read, m.network.Bandwidth), up*min(s.Write, m.network.Bandwidth)
	if lost := float64(f.DataControllers)*float64(s.Disks) + float64(f.Disks); lost > 0 {
		// A lost block is made again from Data others, both to rebuild it and whenever a job reads it.
		each := float64(p.Data)/float64(read) + 1/float64(write)
		service.Rebuild = duration(lost * float64(s.DiskSize) * each / float64(s.Rebuild))
		left := models.Bandwidth(max(1-s.Rebuild, 0.01)) // jobs are slowed, and never stopped
		read, write = left*read/models.Bandwidth(1+lost/disks*float64(p.Data-1)), left*write
	}
	service.Read, service.Write = read, write/models.Bandwidth(p.WriteCost())
	service.Opens = models.PerSecond(s.IndexControllers-f.IndexControllers) * s.IndexRate
	return service
}

// outage says why the storage cannot survive f, or nothing. Index controllers hold metadata in pairs.
func outage(s *models.Storage, f Faults) string {
	p, blocks := s.Protection, f.Disks
	if p.Controllers > 0 {
		blocks += f.DataControllers * (p.Parity / p.Controllers)
	}
	switch {
	case f.IndexControllers >= min(2, s.IndexControllers):
		return fmt.Sprintf("%d of %s failed, so some metadata has no copy left", f.IndexControllers, quantity.Plural(s.IndexControllers, "index controller"))
	case f.DataControllers > p.Controllers || f.DataControllers >= s.DataControllers || blocks > p.Parity:
		return fmt.Sprintf("%s and %s failed, and %s survives only %s or %s", quantity.Plural(f.DataControllers, "data controller"),
			quantity.Plural(f.Disks, "disk"), p, quantity.Plural(p.Controllers, "controller"), quantity.Plural(p.Parity, "disk"))
	}
	return ""
}
