package spool

import (
	"encoding/binary"
	"time"

	"dryrack.example/dryrack/models"
)

// A record has its own length, a byte that says which numbers are not zero, those
// numbers, and the texts with their lengths.
const lengthBytes = 4

func lengthOf(record string) int {
	return int(binary.LittleEndian.Uint32([]byte(record[:lengthBytes])))
}

// encode returns j's record, in b's memory.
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
	binary.LittleEndian.PutUint32(b, uint32(len(b)))
	return b
}

func decode(record string) *models.Job {
	r, j := open(record), &models.Job{}
	j.Submit, j.Duration = models.Time(r.number()), time.Duration(r.number())
	j.Limit, j.Linger = time.Duration(r.number()), time.Duration(r.number())
	j.GPUs, j.CPUs, j.Memory, j.Nodes = models.GPUs(r.number()), models.CPUs(r.number()), models.Bytes(r.number()), int(r.number())
	j.ID, j.User, j.Account, j.GPUType, j.Partition = r.text(), r.text(), r.text(), r.text(), r.text()
	return j
}

func submitOf(record string) models.Time {
	r := open(record)
	return models.Time(r.number())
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

func (r *reader) text() string {
	length := 0
	for shift, more := 0, true; more; shift += 7 {
		length, more = length|int(r.record[r.at]&0x7f)<<shift, r.record[r.at] >= 0x80
		r.at++
	}
	r.at += length
	return r.record[r.at-length : r.at]
}
