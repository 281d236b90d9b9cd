package csvout

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// whole writes a cell, its last eight digits with no loop and no copy. Numbers are most of what a run writes.
func (w *Writer) whole(n uint64) {
	const short = 100_000_000
	if n < 10 {
		w.buf = append(w.buf, '0'+byte(n), ',')
		return
	}
	kept := uint64(0) // marks the first digit as wanted even if it is 0
	if n >= short {
		w.buf, n, kept = strconv.AppendUint(w.buf, n/short, 10), n%short, 1
	}
	// Split into two lanes of four digits, then four of two, then eight of one.
	x := n/10000 | n%10000<<32
	hundreds := x * 10486 >> 20 & 0x7f0000007f
	x = hundreds | (x-100*hundreds)<<16
	tens := x * 103 >> 10 & 0x000f000f000f000f
	x = tens | (x-10*tens)<<8
	zeros := bits.TrailingZeros64(x|kept) / 8 & 7
	cell := w.room(9)
	binary.LittleEndian.PutUint64(cell, (x|0x3030303030303030)>>(8*zeros))
	cell[8-zeros] = ','
	w.buf = w.buf[:len(w.buf)+9-zeros]
}
