package driver

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine runs our PTX one thread at a time. The assembler only says that the text is valid: this says what it does.
type machine struct {
	memory map[uint64]uint64 // words of four bytes
	fmas   int
	clock  uint64
}

func (m *machine) launch(t *testing.T, kernel string, blocks, threads uint64, arguments map[string]uint64) {
	_, text, _ := strings.Cut(PTX(9), ".entry "+kernel+"(")
	text, _, _ = strings.Cut(text, "\n}")
	var code [][]string
	for _, line := range strings.Split(text, "\n")[2:] {
		code = append(code, strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t ,;[]{}", r) }))
	}
	for i := range blocks * threads {
		registers := map[string]uint64{"%ctaid.x": i / threads, "%ntid.x": threads, "%tid.x": i % threads}
		for name, value := range arguments {
			registers[kernel+"_"+name] = value
		}
		for next := 0; code[next][0] != "ret"; next++ {
			m.clock += 7
			registers["%globaltimer"] = m.clock
			if w := code[next]; w[0] != "@p" {
				m.step(t, w, registers)
			} else if registers["p"] == 1 {
				next = slices.IndexFunc(code, func(line []string) bool { return line[0] == w[2]+":" })
			}
		}
	}
}

func (m *machine) step(t *testing.T, w []string, r map[string]uint64) {
	u := func(i int) uint64 {
		value, ok := r[w[i]]
		if !ok {
			var err error
			value, err = strconv.ParseUint(strings.Replace(w[i], "0f", "0x", 1), 0, 64)
			require.NoError(t, err, "%v reads a register that was never written", w)
		}
		return value
	}
	f := func(i int) float32 { return math.Float32frombits(uint32(u(i))) }
	bits := func(x float32) uint64 { return uint64(math.Float32bits(x)) }
	truth := map[bool]uint64{true: 1}
	switch w[0] {
	case "ld.param.u64", "mov.u64", "mov.u32", "mov.f32", "cvt.u64.u32", "cvt.u32.u64", "cvta.to.global.u64":
		r[w[1]] = u(2)
	case "add.u64":
		r[w[1]] = u(2) + u(3)
	case "sub.u64", "sub.u32":
		r[w[1]] = u(2) - u(3)
	case "mul.wide.u32":
		r[w[1]] = u(2) * u(3)
	case "shl.b64":
		r[w[1]] = u(2) << u(3)
	case "setp.lt.u64":
		r[w[1]] = truth[u(2) < u(3)]
	case "setp.ge.u64":
		r[w[1]] = truth[u(2) >= u(3)]
	case "setp.ne.u32":
		r[w[1]] = truth[u(2) != u(3)]
	case "cvt.rn.f32.u32":
		r[w[1]] = bits(float32(u(2)))
	case "add.rn.f32":
		r[w[1]] = bits(f(2) + f(3))
	case "mul.rn.f32":
		r[w[1]] = bits(f(2) * f(3))
	case "fma.rn.f32":
		r[w[1]] = bits(f(2)*f(3) + f(4))
		m.fmas++
	case "ld.global.v4.u32":
		for i := range 4 {
			r[w[1+i]] = m.memory[u(5)+4*uint64(i)]
		}
	case "st.global.f32", "st.global.v4.u32":
		for i := range w[2:] {
			m.memory[u(1)+4*uint64(i)] = u(2 + i)
		}
	default:
		require.True(t, w[0] == ".reg" || strings.HasSuffix(w[0], ":"), "unknown instruction %v", w)
	}
}

func TestBurnDoesTheArithmeticThatIsCounted(t *testing.T) {
	m := &machine{memory: map[uint64]uint64{}}
	m.launch(t, "burn", 2, 256, map[string]uint64{"out": 4096, "rounds": 3})
	assert.Equal(t, 2*256*3*FLOPPerRound, 2*m.fmas)
	require.Len(t, m.memory, 2*256)
	distinct := map[uint64]bool{}
	for address, word := range m.memory {
		require.True(t, 4096 <= address && address < 4096+4*2*256)
		require.Less(t, math.Abs(float64(math.Float32frombits(uint32(word)))), 16.0)
		distinct[word] = true
	}
	assert.Greater(t, len(distinct), 250, "the values must not settle")
}

func TestMoveMovesItsBytesAndNoOthers(t *testing.T) {
	const from, to, vectors = 1 << 20, 1 << 33, 100
	m, want := &machine{memory: map[uint64]uint64{}}, map[uint64]uint64{}
	for i := uint64(0); i < vectors*VectorBytes; i += 4 {
		m.memory[from+i], want[from+i], want[to+i] = i+1, i+1, i+1
	}
	m.launch(t, "move", 4, 32, map[string]uint64{"to": to, "from": from, "vectors": vectors})
	assert.Equal(t, want, m.memory)
}

func TestSpinWaitsAsLongAsAsked(t *testing.T) {
	for _, ns := range []uint64{0, 10_000} {
		m := &machine{clock: 1e18}
		m.launch(t, "spin", 1, 1, map[string]uint64{"ns": ns})
		assert.InDelta(t, ns+50, m.clock-1e18, 50)
	}
}

func TestBusAddressesCompareAsNumbers(t *testing.T) {
	assert.Equal(t, "0000:3b:00", Bus("00000000:3B:00.0"))
	assert.Equal(t, "0000:3b:00", Bus("0000:3b:00.0"))
	assert.Empty(t, Bus("N/A"))
}
