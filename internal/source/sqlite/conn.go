package sqlite

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

const (
	maxMemory = 1 << 32          // all that a connection can address; it takes only what it needs
	lockWait  = 10 * time.Second // for a writer to finish
)

// conn is one connection. It is a source.Conn.
type conn struct{ db *sqlite3.Conn }

// dial opens the file at an absolute path, with the parameters of a SQLite URI.
func dial(ctx context.Context, path, parameters string) (*conn, error) {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: parameters}
	db, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), uri.String())
	if err != nil {
		return nil, explain(ctx, err)
	}
	// SQLite as most programs build it takes "text" for a string where no column has that name.
	_, quoted := db.Config(sqlite3.DBCONFIG_DQS_DDL, true)
	_, trusted := db.Config(sqlite3.DBCONFIG_TRUSTED_SCHEMA, true)
	if err := cmp.Or(quoted, trusted, db.BusyTimeout(lockWait), fts5.Register(db), rtree.Register(db)); err != nil {
		_ = db.Close()
		return nil, explain(ctx, err)
	}
	return &conn{db}, nil
}

func (c *conn) Close() error {
	for _, statement := range slices.Collect(c.db.Stmts()) {
		_ = statement.Close() // of a reader that was left open
	}
	return c.db.Close()
}

// Quote uses backticks, in which a wrong name is never taken for a string.
func (*conn) Quote(name string) string                  { return source.Quote("`", name) }
func (c *conn) From(t *schema.Table, _ []string) string { return c.Quote(t.Relation) }
func (*conn) Select(c source.Ref) string                { return c.SQL }
func (*conn) Length(c source.Ref) string                { return "octet_length(" + c.SQL + ")" }
func (*conn) ComparesTuples() bool                      { return true }

// Refers leaves affinity and collation to the parent, as a foreign key does.
func (*conn) Refers(child, parent source.Ref) string { return parent.SQL + " = +" + child.SQL }

func (*conn) Literal(c *schema.Column, value []byte) string {
	kind := c.Kind
	if kind == schema.Mixed {
		kind, value = row.Unmix(value)
	}
	blob := "X'" + hex.EncodeToString(value) + "'"
	text := source.Quote("'", string(value))
	switch kind {
	case schema.Binary:
		return blob
	case schema.Int, schema.Float:
		return "CAST(" + strings.Replace(text, "Infinity", "9e999", 1) + " AS NUMERIC)"
	}
	return "(" + strings.ReplaceAll(text, "\x00", "' || char(0) || '") + ")"
}

func (c *conn) Query(ctx context.Context, sql string, columns []source.Ref) (row.Reader, error) {
	c.db.SetInterrupt(ctx)
	statement, rest, err := c.db.Prepare(sql)
	if err != nil {
		return nil, explain(ctx, err)
	}
	r := &reader{ctx: ctx, statement: statement, columns: columns, classes: make([]classes, statement.ColumnCount())}
	if rest != "" {
		_ = r.Close()
		return nil, errors.New("the predicate is not one SQL condition")
	}
	for i, column := range columns {
		r.classes[i] = classesOf(column.Kind)
	}
	return r, nil
}

// reader steps through a statement.
type reader struct {
	ctx       context.Context
	statement *sqlite3.Stmt
	columns   []source.Ref
	classes   []classes // what each column may hold; none for a column that is read as text
	done      bool
}

func (r *reader) Read(b *row.Batch) error {
	b.Reset()
	for !r.done && !b.Full() {
		if r.done = !r.statement.Step(); r.done {
			break
		}
		for i, allowed := range r.classes {
			class := r.statement.ColumnType(i)
			if allowed != 0 && allowed&(1<<class) == 0 {
				return source.Changed(r.columns[i].Table.Name)
			}
			b.Data = appendValue(b.Data, r.statement, i, class, allowed)
		}
		b.EndRow()
		if r.statement.Err() != nil {
			break
		}
	}
	if err := r.statement.Err(); err != nil {
		return explain(r.ctx, err)
	}
	if b.Len() == 0 {
		return io.EOF
	}
	return nil
}

func (r *reader) Close() error {
	r.done = true
	_ = r.statement.Close() // it only repeats the error of the last step
	return nil
}

// explain words SQLite's error without the driver's prefixes, and adds the way out.
func explain(ctx context.Context, err error) error {
	message := strings.TrimPrefix(err.Error(), "sqlite3: ")
	message = strings.TrimPrefix(strings.TrimPrefix(message, "SQL logic error: "), "constraint failed: ")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, sqlite3.BUSY):
		message += "; another program is writing to the file, so try again when it has finished"
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		message += "; use a backup, or mend a copy with the sqlite3 command .recover"
	case errors.Is(err, sqlite3.READONLY), errors.Is(err, sqlite3.CANTOPEN):
		message += "; copy the file and its journal to a folder that can be written, and open the copy once with sqlite3"
	}
	return errors.New(message)
}
