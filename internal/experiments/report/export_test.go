package report

import "testing"

// AggregateAbove lowers the number of jobs beyond which a run is aggregated, so that a test needs no large one.
func AggregateAbove(t *testing.T, jobs int) {
	before := mostJobs
	mostJobs = jobs
	t.Cleanup(func() { mostJobs = before })
}
