package csv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/row"
)

// Field is one field of a record, as it is written and as it is meant.
type Field struct{ Raw, Value []byte }

// Records reads the Escaped dialect, record by record. Where records end with LF, they may also end with
// CRLF, or with CR in a file that has no LF. An encloser may be doubled within a field, as in CSV.
type Records struct {
	dialect Escaped
	scanner *bufio.Scanner
	special [256]bool
	begun   bool

	fields     []Field
	unescaped  []byte
	line, next int
}

// NewRecords reads r.
func NewRecords(r io.Reader, d Escaped) *Records {
	s := &Records{dialect: d, scanner: bufio.NewScanner(r), next: 1}
	for _, c := range []byte{d.Encloser, d.Escape} {
		s.special[c] = c != 0
	}
	s.special[d.Field], s.special[d.Line] = true, true
	s.scanner.Buffer(make([]byte, row.BatchBytes), codec.MaxRecord)
	s.scanner.Split(s.split)
	return s
}

// Next moves to the next record, if there is one.
func (s *Records) Next() bool { return s.scanner.Scan() }

// Fields returns the record's fields, which are valid until Next.
func (s *Records) Fields() []Field { return s.fields }

// Line returns the number of the line on which the record, or the error, begins.
func (s *Records) Line() int { return s.line }

// Err returns what ended the reading early.
func (s *Records) Err() error {
	if errors.Is(s.scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the record is longer than the limit of %d MiB; is an encloser left open?", codec.MaxRecord>>20)
	}
	return s.scanner.Err()
}

var (
	errOpenField  = errors.New("a field is enclosed and never closed; check the encloser and the escape character")
	errAfterField = errors.New("text follows the encloser that closes a field; check the encloser and the escape character")
)

func (s *Records) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	d := &s.dialect
	if !s.begun && d.Line == '\n' && bytes.IndexByte(data, '\n') < 0 {
		if !atEOF && len(data) < row.BatchBytes {
			return 0, nil, nil
		}
		if bytes.IndexByte(data, '\r') >= 0 {
			d.Line, s.special['\r'] = '\r', true
		}
	}
	at := 0
	if d.Line != '\n' && s.next > 1 { // a line break may follow another terminator
		at = len(data) - len(bytes.TrimPrefix(bytes.TrimPrefix(data, []byte("\r\n")), []byte("\n")))
	}
	if s.begun, s.line = true, s.next; at == len(data) {
		return 0, nil, nil
	}
	s.fields, s.unescaped = s.fields[:0], s.unescaped[:0]
	for {
		if at, err = s.field(data, at); at >= len(data) && !atEOF {
			return 0, nil, nil
		} else if err != nil {
			return 0, nil, err
		}
		if at == len(data) || data[at] == d.Line {
			at = min(at+1, len(data))
			s.next += bytes.Count(data[:at], []byte{d.Line})
			return at, data[:at], nil
		}
		at++
	}
}

// field adds the field that begins at start, and returns the position of its terminator, or len(data).
func (s *Records) field(data []byte, start int) (at int, err error) {
	d := &s.dialect
	for at = start; at < len(data) && !s.special[data[at]]; {
		at++
	}
	ends := func(at int) bool {
		return at == len(data) || data[at] == d.Field || data[at] == d.Line
	}
	isCRLF := func(at int) bool {
		return d.Line == '\n' && data[at] == '\r' && (at+1 == len(data) || data[at+1] == '\n')
	}
	if ends(at) {
		end := at
		if end > start && isCRLF(end-1) {
			end--
		}
		s.fields = append(s.fields, Field{data[start:end], data[start:end]})
		return at, nil
	}

	enclosed, from := d.Encloser != 0 && data[start] == d.Encloser, len(s.unescaped)
	if at = start; enclosed {
		at++
	}
	for ; at < len(data) && (enclosed || !ends(at) && !isCRLF(at)); at++ {
		switch c, more := data[at], at+1 < len(data); {
		case enclosed && c == d.Encloser && (!more || data[at+1] != c):
			if enclosed = false; more && !ends(at+1) && !isCRLF(at+1) {
				return at, errAfterField
			}
			continue
		case more && c != 0 && (c == d.Escape && c != d.Encloser || enclosed && c == d.Encloser):
			at++
		}
		s.unescaped = append(s.unescaped, data[at])
	}
	if enclosed {
		return at, errOpenField
	}
	s.fields = append(s.fields, Field{data[start:at], s.unescaped[from:]})
	if !ends(at) {
		at++ // the CR of CRLF
	}
	return at, nil
}

// Record returns the record as it is written, which is valid until Next.
func (s *Records) Record() []byte { return s.scanner.Bytes() }
