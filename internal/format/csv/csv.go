// Package csv reads and writes delimited text: CSV as in RFC 4180, TSV and their relatives.
//
// An empty field is NULL and a pair of quotes is the empty string, as in PostgreSQL's COPY.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

const quote = '"'

// Dialect says how a file is written.
type Dialect struct {
	// Delimiter is an ASCII character. If it is 0, a reader finds it in the header.
	Delimiter byte
	// Likely is the delimiter when neither the caller nor the header says. The default is a comma.
	Likely byte
	// Null is the text that stands for NULL when it is not in quotes. If it is set, an empty field is the empty string.
	Null string
	// NoHeader says that the first line is a row. The columns are then named 1, 2, 3 and so on.
	NoHeader bool
	// NoQuotes makes a reader take quotes for ordinary characters.
	NoQuotes bool

	keepsEmpty bool // a record in which nothing is written is a row of NULLs

	// A reader finds these habits at the head of a file.
	padded    bool // spaces around a field are not part of it
	allQuoted bool // every field is in quotes, so that "" is the only way to leave one empty
	trailing  bool // a delimiter ends each record
}

// Validate reports a dialect in which fields could not be told apart.
func (d Dialect) Validate() error {
	if d.Delimiter >= 0x80 || strings.IndexByte("\"\r\n", d.Delimiter) >= 0 {
		return errors.New("the delimiter must be an ASCII character other than a quote or a line break")
	}
	if strings.ContainsAny(d.Null, "\"\r\n,\t"+string(rune(d.Delimiter))) {
		return errors.New("the text for NULL cannot hold a quote, a line break, a comma, a tab or the delimiter")
	}
	return nil
}

// Source is a file being read. Every column is text.
type Source struct {
	dialect Dialect
	columns []schema.Column
	chunker *codec.Chunker
}

// Open reads the header of UTF-8 text. The names that the caller expects in it, if any, help to tell
// the delimiter, and the header from a title above it. An empty file has no columns.
func Open(r io.Reader, d Dialect, expect []string) (*Source, error) {
	var head codec.Chunk
	var read bytes.Buffer
	// The quotes cannot be told until the delimiter is known, so the head may end within a record.
	if err := codec.NewChunker(io.TeeReader(r, &read), 1, lastLine).Next(&head); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, err := findHeader(&head, d, expect)
	if err != nil {
		return nil, err
	}
	h.findHabits(head.Text)
	s := &Source{dialect: h.dialect}
	for i, name := range h.names {
		name = cmp.Or(name, strconv.Itoa(i+1))
		s.columns = append(s.columns, schema.Column{Name: name, Type: schema.Type{Kind: schema.Text}, Nullable: true})
	}
	skipped := read.Next(h.end)
	s.chunker = codec.NewChunker(io.MultiReader(&read, r), 1+codec.CountLines(skipped), h.dialect.lastRecord)
	return s, nil
}

// Exact reads what Create wrote for these columns in the default dialect, back to the same rows. Binary stays hex.
func Exact(r io.Reader, columns []schema.Column) (row.Reader, error) {
	p := &parser{Dialect: Dialect{Delimiter: ',', keepsEmpty: true}, width: len(columns)}
	want := p.header(columns)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, want) {
		return nil, errors.New("the header is not " + strconv.Quote(string(want)))
	}
	return codec.NewChunker(r, 1+codec.CountLines(want), p.lastRecord).Reader(p.parse), nil
}

// Columns returns the columns that the header names.
func (s *Source) Columns() []schema.Column { return s.columns }

// Reader returns a new reader. It passes over rows in which nothing is written.
func (s *Source) Reader() row.Reader {
	p := &parser{Dialect: s.dialect, width: len(s.columns)}
	return s.chunker.Reader(p.parse)
}

func lastLine(text []byte) int { return bytes.LastIndexAny(text, "\r\n") + 1 }

func (d *Dialect) endsField(c byte) bool { return c == d.Delimiter || c == '\n' || c == '\r' }

// lastRecord returns where the last whole record of text ends.
func (d *Dialect) lastRecord(text []byte) int {
	text = bytes.TrimSuffix(text, []byte{'\r'}) // a line feed may follow
	if d.NoQuotes {
		return lastLine(text)
	}
	// A lone quote after an ordinary character closes a field or is itself ordinary. Either way no
	// quote is open after it, so the search can start at one near the end.
	for at := len(text) - 4<<10; at > 0; {
		if at = bytes.LastIndexByte(text[:at], quote); at <= 0 {
			break
		}
		if c := text[at-1]; c != quote && c != ' ' && !d.endsField(c) && text[at+1] != quote {
			if end := d.records(text, at+1, false); end > 0 {
				return end
			}
			break
		}
	}
	return d.records(text, 0, false)
}

// records returns where the first or the last whole record after at ends, or 0. No quote is open at at.
func (d *Dialect) records(text []byte, at int, first bool) (end int) {
	for at < len(text) {
		next := len(text)
		if i := bytes.IndexByte(text[at:], quote); i >= 0 && !d.NoQuotes {
			next = at + i
		}
		if n := lastLine(text[at:next]); n > 0 && first {
			return at + bytes.IndexAny(text[at:], "\r\n") + 1
		} else if n > 0 {
			end = at + n
		}
		if at = next + 1; next < len(text) && d.beginsField(text, next) {
			if at = closingQuote(text, at) + 1; at == 0 {
				break
			}
		}
	}
	return end
}

func (d *Dialect) beginsField(text []byte, at int) bool {
	for d.padded && at > 0 && text[at-1] == ' ' {
		at--
	}
	return at == 0 || d.endsField(text[at-1])
}

// closingQuote returns the position of the first quote from at on that is not doubled, or -1.
func closingQuote(text []byte, at int) int {
	for {
		i := bytes.IndexByte(text[at:], quote)
		if i < 0 {
			return -1
		}
		if at += i; at+1 == len(text) || text[at+1] != quote {
			return at
		}
		at += 2
	}
}
