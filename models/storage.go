package models

import (
	"fmt"
	"time"
)

// Storage is a parallel file system in the manner of ParaStor: index controllers hold metadata, and data controllers data.
type Storage struct {
	Name             string
	IndexControllers int
	// IndexRate is the file operations of one index controller, and OpenLatency the time of one.
	IndexRate       PerSecond
	OpenLatency     time.Duration
	DataControllers int
	// Read and Write are for one data controller. Write counts parity and copies.
	Read, Write Bandwidth
	// Disks is the number in one data controller.
	Disks      int
	DiskSize   Bytes
	Protection Protection
	// Rebuild is the share of the data controllers' bandwidth that a rebuild takes.
	Rebuild Share
	Origins Origins
}

// Protection is N+M:b: stripes of Data and Parity blocks that survive the loss of Parity disks or of Controllers
// controllers. Replicas are the case of one data block.
type Protection struct{ Data, Parity, Controllers int }

// WriteCost returns the bytes that are stored for each byte written.
func (p Protection) WriteCost() float64 { return float64(p.Data+p.Parity) / float64(p.Data) }

// LeastControllers returns the fewest data controllers over which a stripe can survive as it should.
func (p Protection) LeastControllers() int {
	if p.Controllers == 0 {
		return 1
	}
	each := p.Parity / p.Controllers
	return (p.Data + p.Parity + each - 1) / each
}

func (p Protection) String() string {
	if p.Data == 1 && p.Controllers == p.Parity {
		return counted(float64(p.Parity+1), "replica")
	}
	return fmt.Sprintf("%d+%d:%d", p.Data, p.Parity, p.Controllers)
}

// StorageNames returns the names of the storage presets.
func StorageNames() []string { return []string{"parastor", "parastor-flash"} }

// StoragePreset returns a new copy of the preset of that name, or nil. No speed of either is published.
func StoragePreset(name string) *Storage {
	switch name {
	case "parastor":
		return &Storage{name, 2, 20_000, 500 * time.Microsecond, 10, 1.5 * GBps, 1 * GBps, 24, 4096 * GiB, Protection{8, 2, 1}, 0.2,
			Origins{"protection": {Assumed, "fits the published 80% usable, and loss of one controller or two disks"}}}
	case "parastor-flash":
		return &Storage{name, 3, 200_000, 100 * time.Microsecond, 8, 40 * GBps, 25 * GBps, 24, 15360 * GiB, Protection{14, 2, 1}, 0.2,
			Origins{"protection": {Assumed, "14+2 is from G. Lockwood's notes"}}}
	}
	return nil
}

// StorageOrDefault returns c.Storage, or a new copy of parastor.
func (c *Cluster) StorageOrDefault() *Storage {
	if c.Storage != nil {
		return c.Storage
	}
	return StoragePreset("parastor")
}
