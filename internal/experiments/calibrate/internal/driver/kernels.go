package driver

import (
	_ "embed"
	"strings"
)

//go:embed kernels.ptx
var kernels string

// The shape of the kernels. Each argument has 64 bits.
//
//	spin(nanoseconds)        one thread waits
//	burn(out, rounds)        each thread does FLOPPerRound operations a round, and writes 4 bytes
//	move(to, from, vectors)  each thread moves one vector of VectorBytes
const (
	FLOPPerRound = 2 * 8 * 32
	VectorBytes  = 16
)

// PTX returns the kernels' text for a GPU of that major compute capability.
func PTX(major int) string {
	// Eight independent chains hide the pipeline's latency, and 256 in a row make the loop's own cost 1%.
	var round strings.Builder
	for i := range FLOPPerRound / 2 {
		x := "x" + string(rune('0'+i%8))
		round.WriteString("\tfma.rn.f32 " + x + ", " + x + ", " + x + ", c;\n")
	}
	text := strings.Replace(kernels, "\t// ROUND\n", round.String(), 1)
	if major < 6 {
		text = strings.NewReplacer(".version 5.0", ".version 4.0", "sm_60", "sm_30").Replace(text)
	}
	return text
}
