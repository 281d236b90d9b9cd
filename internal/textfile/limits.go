package textfile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// LongestLine is the most bytes in a line or a row. Slurm keeps at most half of that of a command.
const LongestLine = 4 << 20

const (
	// Real traces shrink by 5 to 50 times. One that grows by more than mostGrowth, past freeGrowth bytes, is refused.
	mostGrowth, freeGrowth = 500, 64 << 20
	// largestWindow is the memory that zstd itself allows unless told otherwise.
	largestWindow = 128 << 20
)

// Bounded fails once a set amount has been read since Renew, so that a parser cannot gather an endless record.
type Bounded struct {
	from       io.Reader
	most, left int
}

// Bound returns a reader of from that allows most bytes at a time.
func Bound(from io.Reader, most int) *Bounded { return &Bounded{from, most, most} }

// Renew begins a new record.
func (b *Bounded) Renew() { b.left = b.most }

// Exceeded reports whether the record was too long.
func (b *Bounded) Exceeded() bool { return b.left < 0 }

func (b *Bounded) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, errors.New("a record is too long")
	}
	n, err := b.from.Read(p[:min(len(p), headSize)])
	b.left -= n
	return n, err
}

// counter counts the bytes written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// checked keeps a cut-off archive from reading as a shorter file, and a small one from filling the disk.
type checked struct {
	from     io.Reader
	stored   *counter
	expanded int64
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if c.expanded += int64(n); c.expanded > max(freeGrowth, mostGrowth*int64(*c.stored)) {
		return 0, fmt.Errorf("it expands to over %d times its size: if it is the file you meant, unpack it first", mostGrowth)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// untar returns the one file in a tar archive, as Alibaba's tables come, or r if that is none.
func untar(r *bufio.Reader) (*bufio.Reader, error) {
	const magicAt, magic = 257, "ustar"
	head, err := peek(r, 512)
	if err != nil || len(head) < 512 || !bytes.HasPrefix(head[magicAt:], []byte(magic)) || bytes.IndexByte(head, 0) < 0 {
		return r, err
	}
	m := member{tar.NewReader(r)}
	if _, err := m.next(); err != nil {
		return nil, fmt.Errorf("no file can be read from this tar archive (%s): unpack it first", err.Error())
	}
	return bufio.NewReaderSize(m, headSize), nil
}

type member struct{ *tar.Reader }

// next passes over folders, and the hidden files that macOS adds.
func (m member) next() (name string, err error) {
	for {
		h, err := m.Next()
		if err != nil {
			return "", err
		} else if h.Typeflag == tar.TypeReg && !strings.HasPrefix(path.Base(h.Name), ".") {
			return h.Name, nil
		}
	}
}

func (m member) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		var name string
		if name, err = m.next(); err == nil {
			err = fmt.Errorf("this tar archive holds several files, such as %s: unpack it, and name one", Quote(name))
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = damaged(err)
	}
	return n, err
}
