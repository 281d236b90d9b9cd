package resample_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/resample"
	"dryrack.example/dryrack/models"
)

type list []*models.Job

func (l *list) Next() (*models.Job, error) {
	if len(*l) == 0 {
		return nil, io.EOF
	}
	j := (*l)[0]
	*l = (*l)[1:]
	return j, nil
}

func TestJobsMoveByWholePeriodsWithTheirTies(t *testing.T) {
	const hour, day = models.Time(time.Hour), models.Time(24 * time.Hour)
	moved := 0
	for seed := range uint64(20) {
		var jobs list
		for d := range models.Time(7) {
			first := &models.Job{ID: fmt.Sprint("a", int(d)), User: "ann", Submit: d*day + hour, Fate: &models.Fate{Cancel: d*day + 5*hour}}
			jobs = append(jobs, first, &models.Job{ID: "b" + first.ID, User: "ann", Submit: d*day + 2*hour, Options: &models.Options{Dependency: "afterok:" + first.ID}})
			if d == 2 || d == 3 {
				jobs = append(jobs, &models.Job{ID: fmt.Sprint("v", int(d)), User: "visitor", Submit: d*day + 3*hour})
			}
		}
		w, err := resample.Draw(&jobs, resample.Periods{Length: 24 * time.Hour, Count: 6}, seed)
		require.NoError(t, err)
		require.Equal(t, 16, w.Jobs)
		seen, now := map[string]models.Time{}, models.Time(0)
		for range w.Jobs {
			j, err := w.Next()
			require.NoError(t, err)
			require.NotContains(t, seen, j.ID)
			require.GreaterOrEqual(t, j.Submit, now)
			if seen[j.ID], now = j.Submit, j.Submit; strings.Contains(j.ID, "~") {
				moved++
				require.Less(t, j.Submit, 6*day, "the last day is outside the periods")
			}
			switch {
			case j.Fate != nil:
				require.Equal(t, [2]models.Time{hour, 4 * hour}, [2]models.Time{j.Submit % day, j.Fate.Cancel - j.Submit})
			case j.Options != nil:
				require.Equal(t, j.Submit-hour, seen[strings.TrimPrefix(j.Options.Dependency, "afterok:")])
			default:
				require.Contains(t, []models.Time{2, 3}, j.Submit/day, "a user stays within the days of their own jobs")
			}
		}
	}
	require.Greater(t, moved, 150)
}
