package source

import (
	"context"
	"encoding/hex"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// Writable is a Database that can take rows back. Every engine's is.
type Writable interface {
	// Loader opens a connection that writes, in a transaction that has begun. With verbatim set, the
	// server takes values as a source had them: MySQL keeps zero keys and invalid dates, and works in UTC.
	Loader(ctx context.Context, verbatim bool) (Loader, error)
}

// Loader is a connection that writes to catalogued tables. Closing it rolls back what was not committed.
type Loader interface {
	Quote(name string) string
	// Name names a table in a statement.
	Name(t *schema.Table) string
	// Run runs a statement, and returns its result as Fetch does.
	Run(ctx context.Context, sql string) ([][]string, error)
	// Generated lists the columns of a table whose values the server computes.
	Generated(ctx context.Context, t *schema.Table) ([]string, error)
	// Transactional reports whether changes to a table can be rolled back.
	Transactional(t *schema.Table) bool
	// Insert sends rows in the engine's fastest way. After an error, the Loader can only be closed.
	Insert(ctx context.Context, into Insertion, rows Rows) error
	Close() error
}

// Rows hands all the batches of a stream to write.
type Rows func(write func(*row.Batch) error) error

// Insertion says where rows go.
type Insertion struct {
	Table   string // in SQL
	Columns []schema.Column
	// Overwrite has MySQL update a row that has the same value in any unique index.
	Overwrite bool
	// Final says that the rows cannot be rolled back, so that a wrong one must never be stored.
	Final bool
}

// Head returns the table and its columns, as they stand in INSERT and COPY.
func (i Insertion) Head(quote func(string) string) string {
	return i.Table + " (" + List(i.Columns, func(c schema.Column) string { return quote(c.Name) }) + ")"
}

// Plain returns a value that is not NULL as every engine takes it: unmixed, and a boolean as 1 or 0.
func Plain(kind schema.Kind, value []byte) (schema.Kind, []byte) {
	switch {
	case kind == schema.Mixed:
		return row.Unmix(value)
	case kind == schema.Bool && string(value) == "true":
		return schema.Int, []byte{'1'}
	case kind == schema.Bool && string(value) == "false":
		return schema.Int, []byte{'0'}
	}
	return kind, value
}

// Tabbed is the text that both COPY and LOAD DATA read: tabs, line feeds, backslash escapes and \N.
type Tabbed struct {
	Columns []schema.Column
	// BeforeHex begins a binary value, and AfterInstant ends a finite instant.
	BeforeHex, AfterInstant string
}

// Append appends a batch.
func (t Tabbed) Append(dst []byte, b *row.Batch) []byte {
	for i := range b.Len() {
		rest := b.Row(i)
		for c := range t.Columns {
			var value []byte
			switch value, rest = rest.Cut(); {
			case value == nil:
				dst = append(dst, `\N`...)
			case t.Columns[c].Kind == schema.Binary:
				dst = hex.AppendEncode(append(dst, t.BeforeHex...), value)
			case t.Columns[c].Kind == schema.Instant && len(value) > 0 && value[0]-'0' <= 9:
				dst = append(AppendEscaped(dst, value), t.AfterInstant...)
			default:
				_, value = Plain(t.Columns[c].Kind, value)
				dst = AppendEscaped(dst, value)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r', '\'': '\''}

// AppendEscaped appends text in which a backslash escapes itself, tabs, line breaks and single quotes.
func AppendEscaped(dst, text []byte) []byte {
	copied := 0
	for i, c := range text {
		if escapes[c] != 0 {
			dst, copied = append(append(dst, text[copied:i]...), '\\', escapes[c]), i+1
		}
	}
	return append(dst, text[copied:]...)
}
