package native

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
)

// trainingColumns lists the columns over t's fields.
func trainingColumns(t *models.Training, dated bool) []column {
	const mostGPUs = int(models.MaxGPUs / models.GPU)
	name := func(name string, field *string) column {
		return valueColumn(name, (*table.Table).Column, field, (*table.Table).Text, func(s string) string { return s })
	}
	return []column{
		name("model", &t.Model),
		countColumn("batch", &t.Batch, 0, math.MaxInt32),
		textColumn("label", &t.Label, nil),
		realColumn("steps", &t.Steps, (*table.Table).Real),
		countColumn("min_gpus", &t.MinGPUs, 0, mostGPUs),
		countColumn("max_gpus", &t.MaxGPUs, 0, mostGPUs),
		timeColumn("deadline", &t.Deadline, dated),
		realColumn("weight", &t.Weight, readWeight),
		durationColumn("estimate", &t.Estimate),
		name("dataset", &t.DataSet),
		memoryColumn("input", &t.Input),
		realColumn("flops_per_byte", &t.FlopsPerByte, (*table.Table).Real),
		realColumn("skew", &t.Skew, (*table.Table).Real),
	}
}

func realColumn(name string, field *float64, read func(*table.Table, table.Column) float64) column {
	return valueColumn(name, (*table.Table).Column, field, read, func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) })
}

func readWeight(t *table.Table, c table.Column) float64 {
	weight := t.Real(c)
	if weight == 0 {
		t.Bad(c, errors.New("would give the job no claim at all: write a number above 0, or leave it empty for 1"))
	}
	return weight
}

// readTraining checks the row's training against the rest of j, and attaches it.
func (x *extrasReader) readTraining(j *models.Job) {
	t, training := x.table, &x.row.training
	if training.Deadline == models.Never {
		training.Deadline = 0
	}
	if training.Deadline != 0 && training.Deadline < j.Submit {
		t.Bad(x.cells["deadline"], errors.New("is before the job's submit time: it is a moment, like submit, and not a length"))
	}
	if training.MinGPUs != 0 || training.MaxGPUs != 0 {
		gpus := int(j.GPUs / models.GPU)
		training.MinGPUs, training.MaxGPUs = cmp.Or(training.MinGPUs, gpus), cmp.Or(training.MaxGPUs, gpus)
		switch {
		case j.GPUs == 0 || j.GPUs%models.GPU != 0:
			t.Fail("min_gpus and max_gpus are for jobs of whole GPUs, and this one asks for %s: leave them empty", amountText(j.GPUs))
		case training.MinGPUs > gpus:
			t.Bad(x.cells["min_gpus"], fmt.Errorf("is above the job's gpus, %d, which is the size that its duration holds for: lower it", gpus))
		case training.MaxGPUs < gpus:
			t.Bad(x.cells["max_gpus"], fmt.Errorf("is below the job's gpus, %d, which is the size that its duration holds for: raise it", gpus))
		}
	}
	if *training != (models.Training{}) {
		j.Training = training
	}
}
