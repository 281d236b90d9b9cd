package experiment_test

import (
	"archive/tar"
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/traces"
)

func TestATarArchiveOfOneFile(t *testing.T) {
	archive := func(names ...string) string {
		const text = "submit,duration,gpus\n0,5,2\n"
		var b bytes.Buffer
		w := tar.NewWriter(&b)
		for _, name := range names {
			require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
			_, _ = w.Write([]byte(text))
		}
		require.NoError(t, w.Close())
		return b.String()
	}
	trace, err := traces.Load(write(t, "a.tar", archive("._a.csv", "a.csv")), traces.Options{})
	require.NoError(t, err)
	defer trace.Close()
	assert.InDelta(t, 10, trace.Info.GPUSeconds, 0)
	_, err = traces.Load(write(t, "b.tar", archive("a.csv", "b.csv")), traces.Options{})
	assert.ErrorContains(t, err, "holds several files")
	_, err = traces.Load(write(t, "c.tar", archive("a.csv")[:512+21]), traces.Options{})
	assert.ErrorContains(t, err, "cut off")
}

func TestScenariosAsPeopleSaveThem(t *testing.T) {
	s, err := scenario.Load(write(t, "s.yaml", "\ufeffPolicy:\u00a0easy\r\ngenerate:\r\n\u00a0\u00a0jobs: 5\r\nset:\r\n"))
	require.NoError(t, err)
	assert.Equal(t, []any{"easy", 5}, []any{s.Policy, s.Generate.Jobs})
	_, err = scenario.Load(write(t, "s.yaml", "policy: easy\ntrace:\n"))
	assert.ErrorContains(t, err, "s.yaml:2: trace has no value")
}
