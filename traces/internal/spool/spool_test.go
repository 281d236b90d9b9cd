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
	"dryrack.example/dryrack/traces/internal/format"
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
				require.NoError(t, s.Add(&j, format.NoWait))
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

// fill gives every field below v a value of its own.
func fill(v reflect.Value, count *int) {
	switch *count++; v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, count)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), count)
		fill(v.Index(1), count)
	case reflect.String:
		v.SetString(fmt.Sprint("text", *count))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(float64(*count) / 3)
	case reflect.Uint8:
		v.SetUint(uint64(*count))
	default:
		v.SetInt(int64(*count * (*count%2*2 - 1)))
	}
}

// A field added to the job and not to the codec would be lost without a word.
func TestEveryFieldSurvives(t *testing.T) {
	var j models.Job
	var want, got format.Record
	fill(reflect.ValueOf(&j).Elem(), new(int))
	fill(reflect.ValueOf(&want).Elem(), new(int))
	s := New(1)
	require.NoError(t, s.Keep(&j, &want))
	s.Sort()
	back, err := s.Jobs().Recorded(&got)
	require.NoError(t, err)
	assert.Equal(t, &j, back)
	assert.Equal(t, want, got)
}
