package experiment

import "sync"

// meter adds up the progress of runs that go side by side.
type meter struct {
	// report may be nil. It is called by one run at a time.
	report      func(done, total int)
	mutex       sync.Mutex
	done, total int
}

// run begins one that is expected to have so many jobs. Call count for each, and finish at its end.
func (m *meter) run(jobs int) (count, finish func()) {
	const step = 512
	seen, told := 0, 0
	tell := func(upTo int) {
		if m.report != nil {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.done, told = m.done+upTo-told, upTo
			m.report(m.done, m.total)
		}
	}
	tell(0)
	return func() {
		if seen++; seen%step == 0 {
			tell(min(seen, jobs))
		}
	}, func() { tell(jobs) }
}
