package format

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

func TestTheLastRecordThatIsAdmitted(t *testing.T) {
	r := Reading{File: &textfile.File{Name: "trace"}, Records: mostRecords}
	ok, _ := r.Admit(&models.Job{Duration: 1}, 7, "")
	assert.True(t, ok)
	r.Records++
	_, err := r.Admit(&models.Job{Duration: 1}, 8, "")
	assert.ErrorContains(t, err, "trace:8: the trace has over 1,000,000,000 records")
}
