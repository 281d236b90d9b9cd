package probe

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// meter reads one GPU through NVML.
type meter struct {
	*driver.NVML
	device driver.Device
	gpu    samples.GPU
	// lost is why the GPU can no longer be read.
	lost driver.Status
}

func startNVML() (*driver.NVML, error) {
	n, err := driver.LoadNVML()
	if err != nil {
		return nil, err
	}
	if status := n.Init(); status != 0 {
		return nil, status
	}
	return n, nil
}

func newMeter(n *driver.NVML, index int) *meter {
	m := &meter{NVML: n, gpu: samples.GPU{Index: index}}
	m.lost = n.Handle(uint32(index), &m.device)
	return m
}

// ok reports whether a call gave its counter, and keeps track of those that did not.
func (m *meter) ok(counter string, status driver.Status) bool {
	switch {
	case status == driver.Lost, status == driver.NeedsReset, status == driver.Unknown && counter == "memory":
		m.lost = status
	case status != 0 && counter != "" && !slices.Contains(m.gpu.Unsupported, counter):
		m.gpu.Unsupported = append(m.gpu.Unsupported, counter)
	}
	return status == 0
}

// get returns a counter over the number of NVML's units in ours, or nil.
func get[T uint32 | uint64](m *meter, counter string, per float64, call func(driver.Device, *T) driver.Status) *float64 {
	var value T
	if m.lost != 0 || !m.ok(counter, call(m.device, &value)) {
		return nil
	}
	return new(float64(value) / per)
}

// of fixes the middle argument of a call.
func of(kind uint32, call func(driver.Device, uint32, *uint32) driver.Status) func(driver.Device, *uint32) driver.Status {
	return func(d driver.Device, value *uint32) driver.Status { return call(d, kind, value) }
}

func orZero(value *float64) float64 {
	if value == nil {
		return 0
	}
	return *value
}

func (m *meter) text(d driver.Device, call func(driver.Device, *byte, uint32) driver.Status) string {
	text, status := driver.Text(func(b *byte, size uint32) driver.Status { return call(d, b, size) })
	m.ok("", status)
	return text
}

func (m *meter) memory(d driver.Device) (total float64, used *float64) {
	if v2 := (driver.Memory{Version: driver.MemoryVersion}); m.ok("", m.Memory(d, &v2)) {
		// An H100's reserve alone would pass for somebody's job, so it must not count even if Used holds it.
		return float64(v2.Total), new(max(min(float64(v2.Used), float64(v2.Total)-float64(v2.Reserved)-float64(v2.Free)), 0))
	}
	var v1 driver.OldMemory
	if !m.ok("memory", m.OldMemory(d, &v1)) {
		return 0, nil
	}
	m.gpu.CountsReserve = true
	return float64(v1.Total), new(float64(v1.Used))
}

func (m *meter) processes(d driver.Device) int {
	var n uint32
	if status := m.Processes(d, &n, 0); status == driver.TooSmall || m.ok("", status) {
		return int(n)
	}
	return 0
}

// describe reads what does not change.
func (m *meter) describe() {
	g, d := &m.gpu, m.device
	g.Name, g.UUID = m.text(d, m.Name), m.text(d, m.UUID)
	if g.Memory, _ = m.memory(d); m.lost != 0 {
		return
	}
	if pci := (driver.PCIInfo{}); m.ok("PCI address", m.PCI(d, &pci)) {
		g.Bus = driver.Bus(string(pci.BusID[:]))
	}
	var major, minor int32
	if m.ok("", m.Capability(d, &major, &minor)) {
		g.Capability = fmt.Sprintf("%d.%d", major, minor)
	}
	g.PowerLimit = orZero(get(m, "power limit", 1000, m.PowerLimit))
	g.SMClock = orZero(get(m, "clocks", 1, of(driver.ClockSM, m.MaxClock)))
	g.MemoryClock = orZero(get(m, "clocks", 1, of(driver.ClockMemory, m.MaxClock)))
	g.Generation = orZero(get(m, "PCIe link", 1, m.MaxGeneration))
	g.MaxWidth = orZero(get(m, "PCIe link", 1, m.MaxWidth))
	g.Processes = m.processes(d)
	if mask := make([]uint64, 16); m.ok("", m.NearCPUs(d, uint32(len(mask)), &mask[0])) {
		for cpu := range 64 * len(mask) {
			if mask[cpu/64]>>(cpu%64)&1 == 1 {
				g.NearCPUs = append(g.NearCPUs, cpu)
			}
		}
	}
	m.describeNVLinks()
	m.describeMIG()
}

func (m *meter) describeNVLinks() {
	for link := range uint32(driver.MostNVLinks) {
		state := get(m, "", 1, of(link, m.NVLinkState))
		if state != nil && m.gpu.NVLinks == nil {
			m.gpu.NVLinks = new(0)
		}
		if orZero(state) == driver.Enabled {
			*m.gpu.NVLinks++
			if orZero(get(m, "", 1, of(link, m.NVLinkEnd))) == driver.EndIsSwitch {
				m.gpu.Switched++
			}
		}
	}
}

func (m *meter) describeMIG() {
	var current, pending uint32
	if m.gpu.MIG = m.ok("", m.MIGMode(m.device, &current, &pending)) && current == driver.Enabled; !m.gpu.MIG {
		return
	}
	for slot := range uint32(min(orZero(get(m, "", 1, m.MIGSlots)), 64)) {
		var d driver.Device
		if m.ok("", m.MIGInstance(m.device, slot, &d)) { // slots may be empty, or another container's
			total, _ := m.memory(d)
			m.gpu.Instances = append(m.gpu.Instances,
				samples.Instance{Name: m.text(d, m.Name), UUID: m.text(d, m.UUID), Memory: total, Processes: m.processes(d)})
		}
	}
}

// read reads the counters.
func (m *meter) read(since time.Time) samples.Reading {
	r := samples.Reading{
		At:    time.Since(since).Round(time.Millisecond).Seconds(),
		Power: get(m, "power", 1000, m.Power), Energy: get(m, "energy", 1000, m.Energy),
		Clock: get(m, "clocks", 1, of(driver.ClockSM, m.Clock)), Width: get(m, "PCIe link", 1, m.Width),
		Temperature: get(m, "temperature", 1, of(driver.SensorGPU, m.Temperature)),
	}
	if m.lost != 0 {
		return r
	}
	_, r.Used = m.memory(m.device)
	if u := (driver.Utilization{}); m.ok("utilisation", m.Utilization(m.device, &u)) {
		r.Utilization = new(float64(u.GPU))
	}
	reasons := uint64(orZero(get(m, "throttling", 1, m.ClockReasons)))
	for _, bit := range slices.Sorted(maps.Keys(driver.Slowdowns)) {
		if reasons&bit != 0 {
			r.Slowdowns = append(r.Slowdowns, driver.Slowdowns[bit])
		}
	}
	return r
}
