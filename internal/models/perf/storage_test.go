package perf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/models"
)

func TestParaStorSurvivesOneControllerOrTwoDisks(t *testing.T) {
	m := perf.NewMachine(models.Preset("cnic-p100"))
	assert.Equal(t, perf.Service{Read: 15e9, Write: 8e9, Opens: 40_000, Usable: 768 * 1024 * models.GiB}, m.Service(perf.Faults{}))

	s := m.Service(perf.Faults{DataControllers: 1})
	assert.InEpsilon(t, 13.5e9*0.8/1.7, float64(s.Read), 1e-9, "a tenth of the reads take eight blocks")
	assert.InEpsilon(t, 9e9*0.8/1.25, float64(s.Write), 1e-9)
	assert.InEpsilon(t, 96*0x1p40*(8/13.5e9+1/9e9)/0.2, s.Rebuild.Seconds(), 1e-9)
	disks := m.Service(perf.Faults{Disks: 2})
	assert.True(t, s.Read < disks.Read && disks.Read < 15e9 && disks.Rebuild < s.Rebuild, disks)
	assert.Equal(t, models.PerSecond(20_000), m.Service(perf.Faults{IndexControllers: 1}).Opens)

	for _, f := range []perf.Faults{{Disks: 3}, {DataControllers: 2}, {DataControllers: 1, Disks: 1}, {IndexControllers: 2}} {
		s := m.Service(f)
		assert.NotEmpty(t, s.Outage, f)
		assert.Zero(t, m.Capacities(s)[perf.StorageData], f)
	}
	assert.Equal(t, "0 data controllers and 3 disks failed, and 8+2:1 survives only 1 controller or 2 disks", m.Service(perf.Faults{Disks: 3}).Outage)
}

func TestReplicasCostSpaceAndWrites(t *testing.T) {
	c := models.Preset("cnic-p100")
	c.Storage.Protection = models.Protection{Data: 1, Parity: 2, Controllers: 2}
	m := perf.NewMachine(c)
	s := m.Service(perf.Faults{})
	assert.Equal(t, 320*1024*models.GiB, s.Usable)
	assert.InEpsilon(t, 10e9/3, float64(s.Write), 1e-9)
	assert.InEpsilon(t, 12e9*0.8, float64(m.Service(perf.Faults{DataControllers: 2}).Read), 1e-9, "a copy is read as it is")
	assert.NotEmpty(t, m.Service(perf.Faults{DataControllers: 2, Disks: 1}).Outage)
}
