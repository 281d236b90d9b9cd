package swf

import (
	"encoding/binary"
	"math/bits"
)

const ones, tops = 0x0101010101010101, 0x8080808080808080

// cells are the first fields of a line.
type cells struct {
	line []byte
	// edges has where each begins and ends, and room for those of one block more.
	edges [128]int32
}

// split counts line's fields, up to a record's. It finds their edges 64 bytes at a time: a branch for each byte is hard to predict.
func (c *cells) split(line []byte) int {
	c.line = line
	count, inside := uint8(0), uint64(0)
	for base := 0; base <= len(line) && count < 2*fields; base += 64 {
		filled := filledBytes(line[base:])
		for edges := filled ^ (filled<<1 | inside); edges != 0; edges &= edges - 1 {
			c.edges[count%128] = int32(base + bits.TrailingZeros64(edges))
			count++
		}
		inside = filled >> 63
	}
	return min(int(count/2), fields)
}

// filledBytes returns a bit for each of text's first 64 bytes, set unless it is a space or a control character.
func filledBytes(text []byte) uint64 {
	if len(text) < 64 {
		var block [64]byte
		copy(block[:], text)
		text = block[:]
	}
	b := (*[64]byte)(text)
	return filledIn(b[:]) | filledIn(b[8:])<<8 | filledIn(b[16:])<<16 | filledIn(b[24:])<<24 |
		filledIn(b[32:])<<32 | filledIn(b[40:])<<40 | filledIn(b[48:])<<48 | filledIn(b[56:])<<56
}

// filledIn is filledBytes for eight. Adding 0x5f carries into a byte's top bit exactly if it is above ' '. The product gathers those bits.
func filledIn(text []byte) uint64 {
	word := binary.LittleEndian.Uint64(text)
	return (word&^tops + 0x5f*ones | word) & tops * 0x0002040810204081 >> 56
}

func (c *cells) text(field int) []byte { return c.line[c.edges[2*field]:c.edges[2*field+1]] }

// small reads -1, or up to nine digits, which can be scaled to nanoseconds without overflow.
func (c *cells) small(field int) (n int64, ok bool) {
	from, to := int(c.edges[2*field]), int(c.edges[2*field+1])
	if to-from > 8 || from+8 > len(c.line) {
		return smallInteger(c.line[from:to])
	}
	// The shift drops what follows the field, and leaves zeros before it. Neighbours are then joined in three steps.
	x := (binary.LittleEndian.Uint64(c.line[from:]) ^ '0'*ones) << (8 * (8 - to + from) & 63)
	if (x+0x76*ones|x)&tops != 0 {
		return unknown, x == ('1'^'0')<<56|('-'^'0')<<48 && to-from == 2
	}
	x = (x*10 + x>>8) & 0x00ff00ff00ff00ff
	x = (x*100 + x>>16) & 0x0000ffff0000ffff
	return int64(uint32(x*10000 + x>>32)), true
}

// smallInteger is small, a byte at a time.
func smallInteger(cell []byte) (n int64, ok bool) {
	for _, c := range cell {
		if c-'0' > 9 {
			return unknown, string(cell) == "-1"
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(cell) <= 9
}
