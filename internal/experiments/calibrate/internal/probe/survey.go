package probe

import (
	"slices"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
)

// survey describes every GPU. It runs before CUDA starts, which would wake the GPUs.
func (c *child) survey() {
	c.send(message{Step: "starting NVML"})
	n, err := startNVML()
	if err != nil {
		fail("%w", err)
	}
	defer func() { _ = n.Shutdown() }()        // all has been read by then
	version, _ := driver.Text(n.DriverVersion) // it is only shown
	var count uint32
	if status := n.Count(&count); status != 0 {
		fail("counting the GPUs: %w", status)
	}
	c.send(message{Driver: version, Step: "reading the GPUs"})
	var meters []*meter
	each := func(do func(*meter)) {
		meters = slices.DeleteFunc(meters, func(m *meter) bool {
			if c.send(message{At: &m.gpu.Index}); m.lost == 0 {
				do(m)
			}
			if m.lost != 0 {
				c.notef("GPU %d is left out: %v.", m.gpu.Index, m.lost)
			}
			return m.lost != 0
		})
	}
	for index := range int(count) {
		if !slices.Contains(c.Skip, index) {
			c.send(message{At: &index})
			meters = append(meters, newMeter(n, index))
		}
	}
	each((*meter).describe)
	sound := slices.Clone(meters)
	each(func(m *meter) {
		m.gpu.Paths = map[int]string{}
		for _, other := range sound {
			var level uint32
			if other != m && m.Ancestor(m.device, other.device, &level) == 0 {
				m.gpu.Paths[other.gpu.Index] = driver.Levels[level]
			}
		}
	})
	const readings = 10
	for range readings {
		time.Sleep(c.Pace.Idle / readings)
		each(func(m *meter) { m.gpu.Readings = append(m.gpu.Readings, m.read(c.began)) })
	}
	for _, m := range meters {
		c.send(message{GPU: &m.gpu})
	}
}

// watch reads the task's GPUs until the parent ends it. It slows down as it goes, so that a job of days fits in memory.
func (c *child) watch() {
	n, err := startNVML()
	if err != nil {
		fail("%w", err)
	}
	var meters []*meter
	for _, g := range c.GPUs {
		meters = append(meters, newMeter(n, g.Index))
	}
	for len(meters) > 0 {
		meters = slices.DeleteFunc(meters, func(m *meter) bool {
			if r := m.read(c.began); m.lost == 0 {
				c.send(message{At: &m.gpu.Index, Reading: &r})
				return false
			}
			c.notef("GPU %d could not be read after %.0f s: %v.", m.gpu.Index, time.Since(c.began).Seconds(), m.lost)
			return true
		})
		for due := time.Now().Add(time.Since(c.began) / 1000); ; c.send(message{}) {
			if time.Sleep(100 * time.Millisecond); time.Now().After(due) {
				break
			}
		}
	}
}
