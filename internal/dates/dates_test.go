package dates

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfOneInstant(t *testing.T) {
	want := time.Date(2024, 3, 4, 21, 30, 0, 0, time.UTC).UnixNano()
	for _, text := range []string{
		"2024-03-04 21:30:00", "2024-03-04T21:30:00", "2024-03-04T21:30:00Z", "2024-03-04 21:30", "2024/3/4 21:30:00.000",
		"2024-03-05T05:30:00+08:00", "2024-03-04 16:30:00 -0500", "2024-03-04 21:30:00 UTC", "04.03.2024 21:30",
		"4 Mar 2024 21:30", "March 4th, 2024 9:30 PM", "04-Mar-24 21:30:00", "Mon Mar  4 21:30:00 2024", "Mon, 04 Mar 2024 21:30:00 GMT",
		"2024-03-04 22:30:00 +0100 CET", "Mon Mar 04 2024 22:30:00 GMT+0100 (Central European Time)", "20240304T213000Z", "20240304213000",
		"04/Mar/2024:21:30:00 +0000", "2024-03-04_21-30-00", "4.3.2024 21.30", "4. März 2024 um 21:30 Uhr", "4 mars 2024 à 21:30",
		"2024年3月4日 下午9:30:00", "2024年03月04日 21時30分", "2024. 3. 4. 오후 9:30",
	} {
		got, err := (&Parser{}).Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for order, text := range map[Order]string{DayFirst: "04/03/2024 21:30", MonthFirst: "3/4/24 9:30:00 PM", YearFirst: "24-03-04 21:30"} {
		got, err := (&Parser{Order: order}).Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestZoneAppliesOnlyWhereNoneIsGiven(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Stockholm")
	require.NoError(t, err)
	local, _ := (&Parser{Zone: zone}).Parse("2024-07-01 12:00:00")
	stated, _ := (&Parser{Zone: zone}).Parse("2024-07-01T10:00:00Z")
	assert.Equal(t, time.Date(2024, 7, 1, 10, 0, 0, 0, time.UTC).UnixNano(), local)
	assert.Equal(t, local, stated)
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"03/04/2024": "--date-order", "2023-02-29 00:00:00": "does not exist", "2024-04-31": "does not exist", "2024-03-04 25:00:00": "does not exist",
		"1969-12-31 00:00:00": "1970", "2024-03-04 10:00:00 CST": "--timezone", "soon": "not a date", "2-12:00:00": "not a date",
	} {
		_, err := (&Parser{}).Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestLearn(t *testing.T) {
	for text, want := range map[string]Order{"25/12/2024 10:00": DayFirst, "12-25-2024": MonthFirst, "03/04/2024": Unknown, "2024-12-25": Unknown} {
		var p Parser
		assert.Equal(t, want != Unknown, p.Learn(text))
		assert.Equal(t, want, p.Order, text)
	}
}
