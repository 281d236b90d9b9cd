package batch

import "sync"

// Meter adds up the progress of runs that go side by side.
type Meter struct {
	// Report may be nil. It is called by one run at a time.
	Report      func(done, total int)
	mutex       sync.Mutex
	done, Total int
}

// Run begins one that is expected to have so many jobs. Call count for each, and finish at its end.
func (m *Meter) Run(jobs int) (count, finish func()) {
	const step = 512
	seen, told := 0, 0
	tell := func(upTo int) {
		if m.Report != nil {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.done, told = m.done+upTo-told, upTo
			m.Report(m.done, m.Total)
		}
	}
	tell(0)
	return func() {
		if seen++; seen%step == 0 {
			tell(min(seen, jobs))
		}
	}, func() { tell(jobs) }
}
