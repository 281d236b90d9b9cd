package slurmconf

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/models"
)

func TestAListingAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"Name|Priority|UsageFactor|MaxWall\ntotal|10000|1.500|\n",
		"Name;Priority;UsageFactor;MaxWall\ntotal;10.000;1,500;\n;;;\nTotal;10.000;;\n",
		"\"\",\"Name\",\"Priority\",\"UsageFactor\",\"MaxWall\"\n\"1\",\"total\",10000.0,1.500,NA\n",
		"Name | Priority | UsageFactor | MaxWall\n---+---+---+---\ntotal | 10000 | 1.500 |\n(1 row)\n",
	} {
		var r report
		rows := r.listing("qos", text, qosCommand, "Name", "Priority")
		require.NoError(t, r.err, text)
		require.Len(t, rows, 1, text)
		assert.Len(t, rows[0], 4, text)
		assert.Equal(t, []string{"total", "10000", "1.500", ""}, []string{rows[0].value("Name"), rows[0].value("Priority"), rows[0].value("UsageFactor"), rows[0].value("MaxWall")}, text)
	}
}

func TestAnEmptyEndIsNone(t *testing.T) {
	h := newHistory(&models.Cluster{}, nil)
	_, to := h.period(pair{value: "2024-03-04"}, pair{})
	require.NoError(t, h.err)
	assert.Equal(t, models.Never, to)
}
