package traces

import (
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/spool"
)

// Record is what a log says became of a job. It is the answer to a replay, so it is kept apart from the job.
type Record = format.Record

// Run is one attempt of a Record.
type Run = format.Run

// Records yields a trace's jobs with their records.
type Records struct {
	cursor  *spool.Cursor
	awaited awaited
}

// Records returns the same jobs as Jobs does, in the same order.
func (t *Trace) Records() *Records { return &Records{t.spool.Jobs(), t.awaited} }

// Next returns new copies of the next job and its record, or io.EOF.
func (r *Records) Next() (*models.Job, *Record, error) {
	rec := &Record{}
	j, err := r.cursor.Recorded(rec)
	if err != nil {
		return nil, nil, err
	}
	r.awaited.mark(j)
	return j, rec, nil
}
