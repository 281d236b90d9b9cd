package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/textfile"
)

// open returns the table whose header has the column a, or nil.
func open(text string) *Table {
	f, err := textfile.New("table", strings.NewReader(text))
	if err != nil {
		return nil
	}
	head, _ := f.Head()
	for h := range Headers(head) {
		if h.Has("a") {
			return Open(f, h, Style{})
		}
	}
	return nil
}

func TestAnotherColumnSettlesTheDecimalMark(t *testing.T) {
	for text, want := range map[string]float64{"a\tb\n2.931\t-1,000000\n": 2931, "a;b\n2.931;1\n1;1.234.567\n": 2931, "a\tb\n2.931\t1\n": 2.931} {
		table := open(text)
		a, _ := table.Column("a"), table.Column("b")
		require.True(t, table.Next())
		assert.InDelta(t, want, table.Real(a), 0, text)
	}
	table := open("a;b\n2.931;1.5\n")
	a, _ := table.Column("a"), table.Column("b")
	table.Next()
	table.Real(a)
	assert.ErrorContains(t, table.Err(), "--decimal")
}

func TestNumbersAheadAreReadAsCellsAre(t *testing.T) {
	table := open("a;b\n2.868.294.000;\n1 500,5;\n7;\nn/a;\n")
	table.Next()
	assert.Equal(t, []float64{7, 1500.5, 2868294000}, table.Numbers(table.Column("a")))
}

func TestARowOfUnits(t *testing.T) {
	table := open("a,b,c\nmin,-,s\n1,2,3\n")
	table.Next()
	table.Duration(table.Column("a"))
	assert.ErrorContains(t, table.Err(), "looks like one of units")
}

// A cell of any kind is refused, or is in its range.
func FuzzCells(f *testing.F) {
	for _, seed := range []string{"Title\na;b\n1.234,5;x\n;;\nTotal;9\n", "a (min),b,\n\"1,234\",2\n# c\n", "a\tb\n3/4/2024 9:00 PM\t1\n13/4/2024\t2\n", "a|b\n1-02:03:04|\n16GiB|\n"} {
		for kind := range uint8(5) {
			f.Add(seed, kind)
		}
	}
	f.Fuzz(func(t *testing.T, text string, kind uint8) {
		table := open(text)
		if table == nil {
			return
		}
		a, _ := table.TimeColumn("a"), table.Column("b")
		for table.Next() {
			table.Numbers(a)
			table.Word(a)
			n := []func() int64{
				func() int64 { return table.Amount(a, 1e9) }, func() int64 { return int64(table.Count(a, 1e9)) }, func() int64 { return table.Bytes(a, 1e9) },
				func() int64 { return int64(table.Duration(a)) }, func() int64 { return table.Time(a) },
			}[kind%5]()
			require.True(t, n >= 0 && (kind%5 > 2 || n <= 1e9), n)
		}
	})
}

func TestACountSettlesTheDecimalMark(t *testing.T) {
	table := open("a;b\n2.048;1.000\n")
	a, b := table.Column("a"), table.Column("b")
	table.Next()
	assert.Equal(t, []int{2048, 1000}, []int{table.Count(a, 1e6), table.Count(b, 1e6)})
}

func TestAnotherColumnSettlesTheOrderOfDates(t *testing.T) {
	table := open("a,b\n02/01/1970,13/01/1970\n")
	a, _ := table.TimeColumn("a"), table.TimeColumn("b")
	table.Next()
	assert.Equal(t, int64(86400e9), table.Time(a))
}
