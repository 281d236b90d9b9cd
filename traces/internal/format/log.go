package format

import "dryrack.example/dryrack/models"

// Log is a trace on its way to a writer. Its fields are those of Reading.
type Log struct {
	// Each passes new copies of the jobs to use, in order. It may be called again.
	Each func(use func(*models.Job, *Record) error) error

	Dated, StatesLimits, Generated, Anonymized bool
	Epoch                                      int64
	Processors                                 int
	LogBegin, LogEnd                           models.Time
}
