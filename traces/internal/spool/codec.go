package spool

import (
	"encoding/binary"
	"math/bits"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// A record has its own length, a byte that says which numbers are not zero, those
// numbers, and the texts with their lengths. The first number is its key.
const lengthBytes = 4

// After the texts may come a mark: for a wait in whole seconds, which is all that most
// traces record, or for the job's options, its fate and its whole format.Record.
const (
	waitFollows = iota
	restFollows
)

func lengthOf(record string) int {
	return int(binary.LittleEndian.Uint32([]byte(record[:lengthBytes])))
}

// encode begins j's record, in b's memory.
func encode(b []byte, j *models.Job) []byte {
	b = append(b[:0], 0, 0, 0, 0, 0)
	b = addNumber(addNumber(b, 0, int64(j.Submit)), 1, int64(j.Duration))
	b = addNumber(addNumber(b, 2, int64(j.Limit)), 3, int64(j.Linger))
	b = addNumber(addNumber(b, 4, int64(j.GPUs)), 5, int64(j.CPUs))
	b = addNumber(addNumber(b, 6, int64(j.Memory)), 7, int64(j.Nodes))
	return addText(addText(addText(addText(addText(b, j.ID), j.User), j.Account), j.GPUType), j.Partition)
}

func addNumber(b []byte, bit uint, n int64) []byte {
	if n == 0 {
		return b
	}
	b[lengthBytes] |= 1 << bit
	return binary.LittleEndian.AppendUint64(b, uint64(n))
}

func addText(b []byte, s string) []byte {
	if s == "" {
		return append(b, 0)
	}
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// decode fills in the empty j from record, and rec unless that is nil.
func decode(record string, j *models.Job, rec *format.Record) *models.Job {
	var n [8]int64
	r := reader(record[lengthBytes+1:])
	for present := record[lengthBytes]; present != 0; present &= present - 1 {
		n[bits.TrailingZeros8(present)&7], r = r.number()
	}
	j.Submit, j.Duration, j.Limit, j.Linger = models.Time(n[0]), time.Duration(n[1]), time.Duration(n[2]), time.Duration(n[3])
	j.GPUs, j.CPUs, j.Memory, j.Nodes = models.GPUs(n[4]), models.CPUs(n[5]), models.Bytes(n[6]), int(n[7])
	j.ID, r = r.text()
	j.User, r = r.text()
	j.Account, r = r.text()
	j.GPUType, r = r.text()
	j.Partition, r = r.text()
	switch {
	case r != "" && r[0] == restFollows:
		(&Coder{from: r[1:]}).rest(j, rec)
	case rec == nil:
	case r != "":
		wait, _ := r[1:].unsigned()
		*rec = *format.PlainRecord(j, time.Duration(wait)*time.Second)
	default:
		*rec = *format.PlainRecord(j, format.NoWait)
	}
	return j
}

func keyOf(record string) (key int64) {
	if record[lengthBytes]&1 != 0 {
		key, _ = reader(record[lengthBytes+1:]).number()
	}
	return key
}

// reader is what is left of a record. Its methods return a value, and what is left after that.
type reader string

func (r reader) number() (int64, reader) {
	return int64(binary.LittleEndian.Uint64([]byte(r[:8]))), r[8:]
}

func (r reader) unsigned() (n uint64, _ reader) {
	for i := 0; ; i++ {
		if n |= uint64(r[i]&0x7f) << (7 * i & 63); r[i] < 0x80 {
			return n, r[i+1:]
		}
	}
}

func (r reader) text() (string, reader) {
	length, r := r.unsigned()
	return string(r[:length]), r[length:]
}
