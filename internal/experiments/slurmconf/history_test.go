package slurmconf

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

func date(t *testing.T, s string) models.Time {
	parsed, err := time.Parse(time.DateTime, s)
	require.NoError(t, err)
	return models.Time(parsed.UnixNano())
}

func TestSharesBuildTheTreeOrFillIt(t *testing.T) {
	dumped, bare := load(t, lab).Cluster.Site, &models.Site{}
	for _, site := range []*models.Site{dumped, bare} {
		file, notes, err := ReadShares("testdata/history/sshare.txt", site)
		require.NoError(t, err)
		assert.Len(t, file.SHA256, 64)
		assert.Empty(t, notes)
		assert.Equal(t, 304.0, association(t, site, member{"vision", "alice", ""}).Usage)
	}
	require.Len(t, bare.Associations, len(dumped.Associations))
	for _, want := range dumped.Associations {
		got := association(t, bare, member{want.Account, want.User, want.Partition})
		assert.Equal(t, []any{want.Parent, want.Shares}, []any{got.Parent, got.Shares}, want)
	}
	_, _, err := ReadShares("testdata/history/sshare-fixed.txt", &models.Site{})
	assert.ErrorContains(t, err, `:5: Account "a-very-long-accoun+" is cut off: write the file with: sshare`)
	_, notes, err := ReadShares(write(t, "Account|User|RawShares|RawUsage\nroot|||900\n science||60|900\n  science|bob|2|100\n  science|bob|parent|200\n"), dumped)
	require.NoError(t, err)
	assert.Equal(t, 200.0, association(t, dumped, member{"science", "bob", "gpu"}).Usage)
	assert.Contains(t, strings.Join(notes, " "), "only 33%")
}

func TestBothFormsOfTheRecordedShares(t *testing.T) {
	for _, name := range []string{"sshare.txt", "sshare-parsable2.txt"} {
		site := &models.Site{}
		_, notes, err := ReadShares(shared.Path(t, "slurm/recordings/sacct-forms/"+name), site)
		require.NoError(t, err)
		assert.Empty(t, notes)
		assert.Equal(t, models.Association{Account: "vision", User: "alice", Shares: 2, Usage: 27065}, association(t, site, member{"vision", "alice", ""}))
	}
}

func TestEvents(t *testing.T) {
	for _, name := range []string{"event.txt", "event-fixed.txt"} {
		c := load(t, lab, "RemoveNodes=c3").Cluster
		_, notes, err := ReadEvents("testdata/history/"+name, c, time.FixedZone("", 3600))
		require.NoError(t, err)
		require.Len(t, c.Outages, 3)
		assert.Equal(t, models.Outage{From: date(t, "2026-12-25 09:58:12"), To: models.Never, Nodes: []int{1, 6}}, c.Outages[1])
		assert.Equal(t, 2*time.Second, c.Outages[2].To.Sub(c.Outages[2].From))
		assert.Contains(t, notes[0], "1 node (c3) that the cluster lacks")
	}
	c := load(t, lab).Cluster
	_, notes, err := ReadEvents(write(t, `Cluster|NodeName|TimeStart|TimeEnd|State|Reason|
lab|c1|1709510400|1709510460|DOWN|fan|
lab|c3|1709510400|Unknown|IDLE~|Powered down|
other|c9|1709510400|Unknown|DOWN|fan|`), c, nil)
	require.NoError(t, err)
	assert.Equal(t, []models.Outage{{From: date(t, "2024-03-04 00:00:00"), To: date(t, "2024-03-04 00:01:00"), Nodes: []int{1}}}, c.Outages)
	assert.Len(t, notes, 2)
	for input, want := range map[string]string{
		strings.Replace(text(t, "history/event-fixed.txt"), "c02            ", "c0000000000000+", 1): "cut off: write the file with: sacctmgr -P show event",
		"NodeName|TimeStart|TimeEnd\nc1|soon|Unknown":                                                `:2: TimeStart "soon" is not a date`,
		"NodeName|TimeStart|TimeEnd\nc1|2024-03-04T00:00:00":                                         "does not fit",
		"NodeName|TimeStart|TimeEnd\nc1|2024-03-04T00:00:00|2024-03-01T00:00:00":                     "before the start",
		text(t, "history/reservation.txt"):                                                           "reservations, not events",
		"":                                                                                           "no header",
	} {
		_, _, err := ReadEvents(write(t, input), c, nil)
		assert.ErrorContains(t, err, want)
	}
}

func reservations(c *models.Cluster) (all []string) {
	for _, r := range c.Site.Reservations {
		all = append(all, fmt.Sprint(r.Name, " ", time.Unix(0, int64(r.Start)).UTC().Format("Jan 2 15:04"), " ", r.End.Sub(r.Start), " ", names(c, r.Nodes)))
	}
	return all
}

func TestReservations(t *testing.T) {
	for _, name := range []string{"reservation.txt", "scontrol-reservation.txt"} {
		c := load(t, lab).Cluster
		_, notes, err := ReadReservations("testdata/history/"+name, c, nil, date(t, "2027-01-01 12:00:00"))
		require.NoError(t, err)
		all := reservations(c)
		assert.Len(t, all, 8+2+1)
		assert.Subset(t, all, []string{"course Dec 25 11:58 2h0m0s c3 c9", "course Jan 1 11:58 2h0m0s c3 c9", "flex Dec 26 10:58 30m0s g2",
			"maintenance-of-the-spring Dec 25 10:58 8760h0m0s c02"})
		for _, want := range []string{"no node are left out: lic.", "their nodes are left out: cores.", "FLEX", "MAGNETIC"} {
			assert.Contains(t, strings.Join(notes, " "), want)
		}
	}
	c := models.Grid(2, 8)
	_, _, err := ReadReservations("testdata/history/reservation-default.txt", c, nil, 0)
	assert.ErrorContains(t, err, "no column NodeName: write the file with: sacctmgr -P show reservation")
	_, _, err = ReadReservations(write(t, `Name|TimeStart|TimeEnd|NodeName|Flags
deleted|2024-03-01T08:00:00|2024-03-01T09:00:00|n01|DAILY
live|2024-03-04T08:00:00|2024-03-04T09:00:00|n02|DAILY
live|2024-03-05T08:00:00|2024-03-05T09:00:00|n02|DAILY`), c, nil, date(t, "2024-03-06 12:00:00"))
	require.NoError(t, err)
	assert.Equal(t, []string{"deleted Mar 1 08:00 1h0m0s n01", "live Mar 4 08:00 1h0m0s n02", "live Mar 5 08:00 1h0m0s n02", "live Mar 6 08:00 1h0m0s n02"}, reservations(c))
}

func calendar(t *testing.T, yaml string) (*models.Cluster, error) {
	v, err := yamlfile.Parse(yamlfile.Source{Name: "s.yaml", Text: yaml})
	require.NoError(t, err)
	zone, err := time.LoadLocation("Europe/Stockholm")
	require.NoError(t, err)
	c, f := models.Grid(4, 8), v.Fields("outages", "reservations")
	ReadCalendar(f["outages"], f["reservations"], c, zone, date(t, "2024-04-02 00:00:00"))
	return c, v.Err()
}

func TestCalendar(t *testing.T) {
	c, err := calendar(t, `outages:
  - {nodes: "n[01-02]", from: 2024-03-04T08:00, to: 2024-03-05, state: down}
  - {nodes: [n04], from: 1-12:00:00, for: 4h, state: drain}
  - {nodes: all, from: 90}
reservations:
  - {name: course, nodes: n01, from: 2024-03-25 10:00, for: 2h, repeat: weekly}
  - {nodes: n02, from: 2024-03-29T23:00, for: 1h, repeat: weekday}`)
	require.NoError(t, err)
	assert.Equal(t, []models.Outage{
		{From: date(t, "2024-03-04 07:00:00"), To: date(t, "2024-03-04 23:00:00"), Nodes: []int{0, 1}, Kills: true},
		{From: models.Time(36 * time.Hour), To: models.Time(40 * time.Hour), Nodes: []int{3}},
		{From: models.Time(90 * time.Second), To: models.Never, Nodes: []int{0, 1, 2, 3}, Kills: true},
	}, c.Outages)
	assert.Equal(t, []string{"course Mar 25 09:00 2h0m0s n01", "reservation-2 Mar 29 22:00 1h0m0s n02", "course Apr 1 08:00 2h0m0s n01", "reservation-2 Apr 1 21:00 1h0m0s n02"},
		reservations(c), "the clocks change on 31 March")
	for item, want := range map[string]string{
		"nodes: n09": "lacks 1 node (n09)", "from: 1h": "nodes is missing", `nodes: "n[1-"`: "s.yaml:1: nodes: host list", "nodes: n01, state: dwon": `did you mean "down"`,
		"nodes: n01, from: 2h, to: 1h": "not after", "nodes: n01, from: 2024-03-04, to: 4h": "write both alike", "nodes: n01, from: soon": "not a time",
		"nodes: n01, from: 0, to: 1h, for: 1h": "keep one", "nodes: n01, for: 1h": "from is missing", "nodes: n01, from: 0, repeat: daily": "needs an end",
	} {
		_, err := calendar(t, "outages: [{"+item+"}]")
		assert.ErrorContains(t, err, want, item)
	}
}
