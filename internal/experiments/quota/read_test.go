package quota

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/table"
)

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	read := func(text string) (File, error) {
		path := filepath.Join(t.TempDir(), "quotas")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return Read(path, time.Time{}, table.Style{})
	}
	for _, text := range []string{"account,gpus\nx,\"1,024\"\n", "Account;GPUs\nx;1\u00a0024\n", "date;x;total\n13.09.2020;1.024,0;1024\n"} {
		file, err := read(text)
		require.NoError(t, err)
		assert.Equal(t, []Quota{{"x", 1024}}, file.Quotas, text)
	}
	_, err := read("date,x,Remarks\n2020-09-13,8,checked\n")
	assert.ErrorContains(t, err, "leave out columns that are not accounts")
}
