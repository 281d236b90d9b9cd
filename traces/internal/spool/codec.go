package spool

import (
	"encoding/binary"
	"math/bits"
	"time"

	"dryrack.example/dryrack/models"
)

// A record begins with its own length.
const lengthBytes = 4

func lengthOf(record string) int {
	return int(binary.LittleEndian.Uint32([]byte(record[:lengthBytes])))
}

// encode returns j's record, in b's memory.
func encode(b []byte, j *models.Job) []byte {
	b = append(b[:0], padding[:lengthBytes]...)
	for _, n := range [...]int64{
		int64(j.Submit), int64(j.Duration), int64(j.Limit), int64(j.Linger),
		int64(j.GPUs), int64(j.CPUs), int64(j.Memory), int64(j.Nodes),
	} {
		b = appendNumber(b, uint64(n))
	}
	for _, s := range [...]string{j.ID, j.User, j.Account, j.GPUType, j.Partition} {
		b = append(appendNumber(b, uint64(len(s))), s...)
	}
	b = append(b, padding...)
	binary.LittleEndian.PutUint32(b, uint32(len(b)))
	return b
}

func decode(record string) *models.Job {
	record = record[lengthBytes:]
	var n [8]uint64
	for i := range n {
		n[i], record = number(record)
	}
	var s [5]string
	for i := range s {
		length, rest := number(record)
		s[i], record = rest[:length], rest[length:]
	}
	return &models.Job{
		Submit: models.Time(n[0]), Duration: time.Duration(n[1]), Limit: time.Duration(n[2]), Linger: time.Duration(n[3]),
		ID: s[0], User: s[1], Account: s[2],
		Request: models.Request{
			Resources: models.Resources{GPUs: models.GPUs(n[4]), CPUs: models.CPUs(n[5]), Memory: models.Bytes(n[6])},
			Nodes:     int(n[7]), GPUType: s[3], Partition: s[4],
		},
	}
}

func submitOf(record string) models.Time {
	submit, _ := number(record[lengthBytes:])
	return models.Time(submit)
}

// A number is its length in bytes, then those bytes. Unlike a varint it is read
// without a loop, as eight bytes and a mask, so a record ends in padding.
const padding = "\x00\x00\x00\x00\x00\x00\x00\x00"

func appendNumber(b []byte, n uint64) []byte {
	length := (bits.Len64(n) + 7) / 8
	return binary.LittleEndian.AppendUint64(append(b, byte(length)), n)[:len(b)+1+length]
}

func number(s string) (n uint64, rest string) {
	return binary.LittleEndian.Uint64([]byte(s[1:9])) & (1<<(8*s[0]) - 1), s[1+s[0]:]
}
