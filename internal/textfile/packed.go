package textfile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// Real traces shrink by 5 to 50 times. A stretch of over freeGrowth bytes that grew by more than mostGrowth is refused.
	// gzip packs even one row, repeated for ever, by only about 300 times.
	mostGrowth, mostGzipGrowth, freeGrowth = 500, 200, 64 << 20
	// largestWindow is the memory that zstd itself allows unless told otherwise.
	largestWindow = 128 << 20
)

func (f *File) decompress(r *bufio.Reader) (*bufio.Reader, error) {
	magic, err := peek(r, 10)
	if err != nil {
		return nil, err
	}
	var plain io.Reader
	most := int64(mostGrowth)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		most = mostGzipGrowth
		if plain, err = gzip.NewReader(r); err != nil {
			return nil, damaged(err)
		}
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
		if err != nil {
			return nil, damaged(err)
		}
		plain, f.closers = z, append(f.closers, z.IOReadCloser())
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		plain = bzip2.NewReader(r)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ")):
		return nil, errors.New("xz is not read: unpack it first, or pipe xz -dc into --trace -")
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive or a workbook: unpack it, or save the sheet as CSV")
	default:
		return r, nil
	}
	return bufio.NewReaderSize(&checked{from: plain, most: most, used: func() int64 { return int64(f.stored) - int64(r.Buffered()) }}, headSize), nil
}

func damaged(err error) error {
	return fmt.Errorf("the compressed data is cut off or damaged (%s): copy the file again", err.Error())
}

// counter counts the bytes written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// checked keeps a cut-off archive from reading as a shorter file, and a small one from filling the disk.
type checked struct {
	from io.Reader
	most int64
	// used returns how much of the stored file has been unpacked.
	used func() int64
	// stretch is how much has come out since the stored byte at began, all of it grown by over most times.
	began, stretch int64
	ahead          [][]byte
	err            error
}

// Read unpacks a suspect stretch to its end before giving any more of it, since parsing it would take far longer.
func (c *checked) Read(p []byte) (int, error) {
	const suspect = 1 << 20
	if len(c.ahead) == 0 {
		for c.stretch > suspect && c.err == nil {
			chunk := make([]byte, headSize)
			n, _ := io.ReadFull(readerFunc(c.unpack), chunk) // the error stays in c
			c.ahead = append(c.ahead, chunk[:n])
		}
	}
	if c.stretch > freeGrowth {
		return 0, c.err
	} else if len(c.ahead) == 0 {
		return c.unpack(p)
	}
	n := copy(p, c.ahead[0])
	if c.ahead[0] = c.ahead[0][n:]; len(c.ahead[0]) == 0 {
		c.ahead[0], c.ahead = nil, c.ahead[1:]
	}
	return n, nil
}

func (c *checked) unpack(p []byte) (n int, _ error) {
	if c.err != nil {
		return 0, c.err
	}
	n, c.err = c.from.Read(p)
	if c.stretch += int64(n); c.stretch <= c.most*(c.used()-c.began) {
		c.began, c.stretch = c.used(), 0
	}
	if c.stretch > freeGrowth {
		c.err = fmt.Errorf("it expands to over %d times its size: if it is the file you meant, unpack it first", c.most)
	} else if c.err != nil && !errors.Is(c.err, io.EOF) {
		c.err = damaged(c.err)
	}
	return n, c.err
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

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
