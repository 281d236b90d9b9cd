package child

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLastWordsAreShownOnce(t *testing.T) {
	var echo, all strings.Builder
	log := &errorLog{echo: &echo}
	for i := range 100 {
		line := fmt.Sprintln("line", i)
		all.WriteString(line)
		_, _ = log.Write([]byte(line))
		if i < 50 {
			log.relay()
		}
	}
	assert.Contains(t, echo.String(), "line 40\n")
	tail := log.finish(true)
	assert.Equal(t, tailLines-1, strings.Count(tail, "\n"))
	assert.Equal(t, all.String(), echo.String()+tail+"\n")
}

func TestAFloodIsCutShort(t *testing.T) {
	for _, piece := range []string{"x", "x\n", "\n"} {
		var echo strings.Builder
		log := &errorLog{echo: &echo}
		for range 100 {
			_, _ = log.Write([]byte(strings.Repeat(piece, 50_000)))
		}
		_, _ = log.Write([]byte("the end"))
		tail := log.finish(true)
		assert.True(t, strings.HasSuffix(tail, "the end"))
		assert.LessOrEqual(t, len(tail), tailBytes)
		assert.Less(t, echo.Len(), mostEchoed+200)
		assert.Contains(t, echo.String()[mostEchoed:], "only the first 1 MiB")
	}
}
