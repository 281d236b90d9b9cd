package spool

import (
	"bufio"
	"encoding/binary"
	"io"

	"dryrack.example/dryrack/models"
)

func texts(j *models.Job) [5]*string {
	return [...]*string{&j.ID, &j.User, &j.Account, &j.GPUType, &j.Partition}
}

func numbers(j *models.Job) [7]*int64 {
	return [...]*int64{
		(*int64)(&j.Submit), (*int64)(&j.Duration), (*int64)(&j.Limit), (*int64)(&j.Linger),
		(*int64)(&j.GPUs), (*int64)(&j.CPUs), (*int64)(&j.Memory),
	}
}

func encode(b []byte, j *models.Job) []byte {
	b = binary.AppendVarint(b, int64(j.Nodes))
	for _, n := range numbers(j) {
		b = binary.AppendVarint(b, *n)
	}
	for _, s := range texts(j) {
		b = append(binary.AppendVarint(b, int64(len(*s))), *s...)
	}
	return b
}

// decode returns io.EOF only between jobs.
func decode(r *bufio.Reader) (*models.Job, error) {
	nodes, err := binary.ReadVarint(r)
	if err != nil {
		return nil, err
	}
	j := &models.Job{}
	j.Nodes = int(nodes)
	for _, n := range numbers(j) {
		if err == nil {
			*n, err = binary.ReadVarint(r)
		}
	}
	for _, s := range texts(j) {
		var length int64
		if err == nil {
			length, err = binary.ReadVarint(r)
		}
		if err == nil && length > 0 {
			text := make([]byte, length)
			_, err = io.ReadFull(r, text)
			*s = string(text)
		}
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return j, err
}
