package textfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
)

// LongestLine is the most bytes in a line or a row. Slurm keeps at most half of that of a command.
const LongestLine = 4 << 20

// mostLines bounds a file that is held whole, since its reader spends far more on an empty line than its one byte.
const mostLines = 5_000_000

// Whole returns all the unread text, or refuses as soon as that is over most bytes, or has too long a line or too many.
func (f *File) Whole(most int) (string, error) {
	const advice = "check that it is the file you meant"
	var text strings.Builder
	for line, start := 1, 0; ; {
		piece, err := f.ReadSlice('\n')
		switch text.Write(piece); {
		case text.Len() > most:
			return "", fmt.Errorf("%s is over %d MiB: %s", f.Name, most>>20, advice)
		case text.Len()-start > LongestLine:
			return "", f.Errorf(line, "the line is over %d MiB long: %s", LongestLine>>20, advice)
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF):
			return text.String(), nil
		case err != nil:
			return "", f.Wrap(err)
		case line > mostLines:
			return "", fmt.Errorf("%s has over %s lines: %s", f.Name, quantity.Commas(mostLines), advice)
		default:
			line, start = line+1, text.Len()
		}
	}
}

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
