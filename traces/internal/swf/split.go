package swf

import (
	"encoding/binary"
	"math/bits"
)

// split fills cells with the line's first fields and counts them. It finds the edges
// of fields 64 bytes at a time: a branch for each byte is hard to predict.
func split(line []byte, cells *[fields][]byte) int {
	count, from, inside := 0, 0, uint64(0)
	for base := 0; base <= len(line); base += 64 {
		filled := filledBytes(line[base:])
		for edges := filled ^ (filled<<1 | inside); edges != 0; edges &= edges - 1 {
			at := base + bits.TrailingZeros64(edges)
			if inside ^= 1; inside == 1 {
				from = at
				continue
			}
			cells[count] = line[from:at]
			if count++; count == fields {
				return count
			}
		}
	}
	return count
}

// filledBytes returns a bit for each of text's first 64 bytes, set unless it is a space or a control character.
func filledBytes(text []byte) (filled uint64) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var block [64]byte
	copy(block[:], text)
	for i := 0; i < len(block); i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		// Adding 0x5f carries into a byte's top bit exactly if it is above ' '. The product gathers those bits.
		above := (word&^tops + 0x5f*ones | word) & tops
		filled |= above >> 7 * 0x0102040810204080 >> 56 << i
	}
	return filled
}

// smallInteger reads up to nine digits, which can be scaled to nanoseconds without overflow.
func smallInteger(cell []byte) (n int64, ok bool) {
	for _, c := range cell {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(cell) <= 9
}
