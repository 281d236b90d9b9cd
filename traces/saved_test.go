package traces_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/traces"
)

func TestSacctAsPeopleSaveIt(t *testing.T) {
	xdmod := func(id int, name, day, state string) string {
		return fmt.Sprintf("%d|%[1]d|c|p|normal|a|g|1|u|1|%[3]s09:00:00|%[3]s09:00:00|%[3]s09:00:00|%[3]s10:00:00|01:00:00|0:0|%s|1|2|2|1Gn|cpu=2|cpu=2|02:00:00|n1|%[2]s\n",
			id, name, day, state)
	}
	days := func(first, second, third string) string {
		return xdmod(1, "of 12/25/2024", first, "CANCELLED by 7") + xdmod(2, "b", second, "FAILED") + xdmod(3, "c", third, "FAILED")
	}
	plain := days("2024-03-01T", "2024-03-04T", "2024-03-25T")
	const fixed = "JobID              Submit  Elapsed          State NCPUS\n" +
		"----- ------------------- -------- -------------- -----\n" +
		"    1 2024-03-01T09:00:00 01:00:00 CANCELLED by 7     2\n"
	for _, c := range [][2]string{
		{plain, days("01/03/2024 ", "04/03/2024 ", "25/03/2024 ")},
		{plain, days("3/1/2024 ", "3/4/2024 ", "3/25/2024 ")},
		{plain, strings.ReplaceAll(plain, " ", "\u00a0")},
		{fixed, strings.ReplaceAll(fixed, " ", "\u00a0")},
	} {
		assert.Equal(t, entries(t, load(t, save(t, c[0]))), entries(t, load(t, save(t, c[1]))), c[1])
	}
	for text, want := range map[string]string{
		days("01/03/2024 ", "04/03/2024 ", "05/03/2024 "):                "pass --date-order",
		strings.Replace(plain, "2024-03-01T09:00:00", "45352.375", 1):    `trace:1: there is no header of sacct's, and the row has the cells of a known layout, but "45352.375" cannot be its Submit`,
		strings.Replace(plain, "CANCELLED by 7", "abgebrochen von 7", 1): `"abgebrochen von 7" cannot be its State`,
	} {
		_, err := traces.Load(save(t, text), traces.Options{})
		require.ErrorContains(t, err, want)
	}
}
