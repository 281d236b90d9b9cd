package spool

import (
	"encoding/binary"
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
	for i, n := range [...]int64{
		int64(j.Submit), int64(j.Duration), int64(j.Limit), int64(j.Linger),
		int64(j.GPUs), int64(j.CPUs), int64(j.Memory), int64(j.Nodes),
	} {
		if n != 0 {
			b[lengthBytes] |= 1 << i
			b = binary.LittleEndian.AppendUint64(b, uint64(n))
		}
	}
	for _, s := range [...]string{j.ID, j.User, j.Account, j.GPUType, j.Partition} {
		b = append(binary.AppendUvarint(b, uint64(len(s))), s...)
	}
	return b
}

// decode fills in the empty j from record, and rec unless that is nil.
func decode(record string, j *models.Job, rec *format.Record) *models.Job {
	r := open(record)
	j.Submit, j.Duration = models.Time(r.number()), time.Duration(r.number())
	j.Limit, j.Linger = time.Duration(r.number()), time.Duration(r.number())
	j.GPUs, j.CPUs, j.Memory, j.Nodes = models.GPUs(r.number()), models.CPUs(r.number()), models.Bytes(r.number()), int(r.number())
	j.ID, j.User, j.Account, j.GPUType, j.Partition = r.text(), r.text(), r.text(), r.text(), r.text()
	switch {
	case r.at < len(record) && record[r.at] == restFollows:
		r.at++
		(&Coder{from: r}).rest(j, rec)
	case rec == nil:
	case r.at < len(record):
		r.at++
		*rec = *format.PlainRecord(j, time.Duration(r.unsigned())*time.Second)
	default:
		*rec = *format.PlainRecord(j, format.NoWait)
	}
	return j
}

func keyOf(record string) int64 {
	r := open(record)
	return r.number()
}

type reader struct {
	record  string
	at      int
	present byte
}

func open(record string) reader { return reader{record, lengthBytes + 1, record[lengthBytes]} }

func (r *reader) number() (n int64) {
	if r.present&1 != 0 {
		n = int64(binary.LittleEndian.Uint64([]byte(r.record[r.at : r.at+8])))
		r.at += 8
	}
	r.present >>= 1
	return n
}

func (r *reader) unsigned() (n uint64) {
	for shift, more := 0, true; more; shift += 7 {
		n, more = n|uint64(r.record[r.at]&0x7f)<<shift, r.record[r.at] >= 0x80
		r.at++
	}
	return n
}

func (r *reader) text() string {
	length := int(r.unsigned())
	r.at += length
	return r.record[r.at-length : r.at]
}
