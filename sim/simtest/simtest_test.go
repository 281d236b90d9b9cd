package simtest_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/policies/classic"
	"dryrack.example/dryrack/policies/place"
	"dryrack.example/dryrack/sim"
	"dryrack.example/dryrack/sim/simtest"
)

type spy struct {
	testing.TB
	said string
}

func (s *spy) Errorf(format string, args ...any) { s.said = fmt.Sprintf(format, args...) }

// cheat reads the run time that the API hides.
type cheat struct{ classic.FCFS }

func (cheat) Compare(a, b *sim.Job) int {
	peek := func(j *sim.Job) int64 {
		return reflect.ValueOf(j).Elem().FieldByName("spec").Elem().FieldByName("Duration").Int()
	}
	return int(peek(a) - peek(b))
}

type honest struct{ classic.FCFS }

func (honest) Oracle()                   {}
func (honest) Compare(a, b *sim.Job) int { return int(a.Remaining() - b.Remaining()) }

type lazy struct{}

func (lazy) Schedule(*sim.Cluster) {}

// moody is FCFS unless it is recorded.
type moody struct{ classic.EASY }

func (m *moody) Schedule(c *sim.Cluster) {
	if c.Recording() {
		m.EASY.Schedule(c)
	} else {
		classic.FCFS{}.Schedule(c)
	}
}

func TestSuiteCatchesFaultyPolicies(t *testing.T) {
	for complaint, policy := range map[string]func() sim.Policy{
		"sees true run times":            func() sim.Policy { return cheat{} },
		"never starts job":               func() sim.Policy { return lazy{} },
		"reservations recorded, differs": func() sim.Policy { return &moody{} },
	} {
		s := &spy{TB: t}
		simtest.Conform(s, policy, place.Consolidate{})
		assert.Contains(t, s.said, complaint)
	}
}

func TestDeclaredOracleConforms(t *testing.T) {
	simtest.Conform(t, func() sim.Policy { return honest{} }, place.Consolidate{})
}

func TestVerifyCatchesFaultyOutcomes(t *testing.T) {
	job := models.Job{ID: "a", Duration: time.Minute}
	job.GPUs = 8 * models.GPU
	c := simtest.Case{Cluster: models.Grid(2, 8), Jobs: []models.Job{job, job, job}}
	for complaint, spoil := range map[string]func(o []sim.Outcome){
		"overdrawn":       func(o []sim.Outcome) { o[1].Periods[0].Allocation[0].Node = 0 },
		"lost":            func(o []sim.Outcome) { o[1] = sim.Outcome{} },
		"completed after": func(o []sim.Outcome) { o[0].Periods[0].End-- },
		"has reasons for": func(o []sim.Outcome) { o[2].Waits = nil },
	} {
		outcomes, err := c.Replay(sim.Config{Policy: classic.FCFS{}, Placement: place.FirstFit{}})
		require.NoError(t, err)
		require.NoError(t, c.Verify(outcomes))
		spoil(outcomes)
		assert.ErrorContains(t, c.Verify(outcomes), complaint)
	}
}
