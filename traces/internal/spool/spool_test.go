package spool

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
)

func TestAgreesWithAStableSort(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for _, bytes := range []int{1, 3 * chunkSize, 1 << 30} {
		for _, sorted := range []bool{true, false} {
			s, r := New(bytes), rng.Stream(1, "spool")
			var want []models.Job
			for i := range 20_000 {
				j := models.Job{ID: fmt.Sprint(i), Submit: models.Time(r.IntN(500)), User: strings.Repeat("u", r.IntN(3)*r.IntN(100))}
				if sorted {
					j.Submit = models.Time(i / 7)
				}
				if i == 777 {
					j.Account = strings.Repeat("longer than a chunk", chunkSize)
				}
				want = append(want, j)
				require.NoError(t, s.Add(&j))
			}
			s.Sort()
			assert.Equal(t, bytes < 1<<30, len(s.runs) > 1)
			slices.SortStableFunc(want, func(a, b models.Job) int { return cmp.Compare(a.Submit, b.Submit) })
			for range 2 {
				cursor := s.Jobs()
				for i := range want {
					if got, err := cursor.Next(); err != nil || *got != want[i] {
						t.Fatalf("with %d bytes, job %d is %v, %v", bytes, i, got, err)
					}
				}
				_, err := cursor.Next()
				require.ErrorIs(t, err, io.EOF)
			}
			s.Close()
		}
	}
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// A field added to the job and not to the codec would be lost without a word.
func TestEveryFieldSurvives(t *testing.T) {
	var j models.Job
	job := reflect.ValueOf(&j).Elem()
	for i, field := range reflect.VisibleFields(job.Type()) {
		if value := job.FieldByIndex(field.Index); value.Kind() == reflect.String {
			value.SetString(field.Name)
		} else if !field.Anonymous {
			value.SetInt(int64(i + 1))
		}
	}
	assert.Equal(t, j, *decode(string(encode(nil, &j))))
}
