package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const byteOrderMark, zeroWidthSpace = "\ufeff", "\u200b"

// decode turns r into UTF-8 with line feeds and no byte-order mark.
func decode(r *bufio.Reader) (*bufio.Reader, error) {
	head, err := peek(r, 4096)
	if err != nil {
		return nil, err
	}
	var text io.Reader = r
	if wide := wideDecoder(head); wide != nil {
		text = transform.NewReader(r, wide)
	} else if bytes.IndexByte(head, 0) >= 0 {
		return nil, errors.New("this is not a text file: export it as CSV")
	}
	return bufio.NewReaderSize(&mender{from: text}, headSize), nil
}

// wideDecoder tells UTF-32 by its mark, and UTF-16 by its mark or by the zero bytes of ASCII text.
func wideDecoder(head []byte) transform.Transformer {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= len(head)/32 }
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	case bytes.HasPrefix(head, []byte("\xff\xfe")), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case bytes.HasPrefix(head, []byte("\xfe\xff")), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return nil
}

// mender passes UTF-8 through, reads any other byte as Windows-1252 (a superset of
// Latin-1), turns every line ending into a line feed, and drops the zero-width spaces of web pages and
// byte-order marks, of which joined files have several. It decides byte by byte, since the first accent may come a million rows into a file.
type mender struct {
	from    io.Reader
	chunk   [32 << 10]byte
	carried int // bytes at the end of the last chunk that may begin a character
	end     int
	mended  []byte
	ready   []byte
	afterCR bool
	err     error
}

func (m *mender) Read(p []byte) (int, error) {
	for len(m.ready) == 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.fill()
	}
	n := copy(p, m.ready)
	m.ready = m.ready[n:]
	return n, nil
}

func (m *mender) fill() {
	copy(m.chunk[:], m.chunk[m.end-m.carried:m.end])
	var n int
	n, m.err = m.from.Read(m.chunk[m.carried:])
	m.end, m.carried = m.carried+n, 0
	text := m.chunk[:m.end]
	if !m.afterCR && utf8.Valid(text) && bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, endOfFileMark) < 0 &&
		!bytes.Contains(text, []byte(byteOrderMark)) && !bytes.Contains(text, []byte(zeroWidthSpace)) {
		m.ready = text
		return
	}
	m.mended = m.mended[:0]
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			if !utf8.FullRune(text) && m.err == nil {
				m.carried = len(text)
				break
			}
			if r, size = utf8.DecodeRune(text); size == 1 {
				r = charmap.Windows1252.DecodeByte(text[0])
			}
		}
		switch {
		case r == '\r':
			m.mended = append(m.mended, '\n')
		case r != endOfFileMark && r != '\ufeff' && r != '\u200b' && (r != '\n' || !m.afterCR):
			m.mended = utf8.AppendRune(m.mended, r)
		}
		m.afterCR, text = r == '\r', text[size:]
	}
	m.ready = m.mended
}

// endOfFileMark is the Ctrl-Z that DOS tools leave at the end of a file.
const endOfFileMark = 0x1a
