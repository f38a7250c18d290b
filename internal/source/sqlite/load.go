package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// loader is a source.Loader.
type loader struct{ *conn }

func (db *database) Loader(ctx context.Context, _ bool) (source.Loader, error) {
	if db.scratch != "" {
		return nil, errors.New("a script cannot take rows; make a file of it with sqlite3 FILE < SCRIPT")
	}
	c, err := dial(ctx, db.path, "mode=rw")
	if err != nil {
		return nil, err
	}
	// As in most programs, foreign keys are not enforced, so that any file's rows can come back.
	if err := source.Exec(ctx, c, "PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return loader{c}, nil
}

func (l loader) Name(t *schema.Table) string    { return l.Quote(t.Relation) }
func (loader) Transactional(*schema.Table) bool { return true }

func (l loader) Run(ctx context.Context, sql string) ([][]string, error) {
	return source.Fetch(ctx, l.conn, sql)
}

func (l loader) Generated(ctx context.Context, t *schema.Table) ([]string, error) {
	rows, err := l.Run(ctx, "SELECT name FROM pragma_table_xinfo("+source.Quote("'", t.Relation)+") WHERE hidden > 1")
	return source.Field(rows, 0), err
}

func (l loader) Insert(ctx context.Context, into source.Insertion, rows source.Rows) error {
	l.db.SetInterrupt(ctx)
	statement, _, err := l.db.Prepare("INSERT OR ABORT INTO " + into.Head(l.Quote) + " VALUES (?" + strings.Repeat(", ?", len(into.Columns)-1) + ")")
	if err != nil {
		return explain(ctx, err)
	}
	defer statement.Close()
	values := make([][]byte, len(into.Columns))
	return rows(func(b *row.Batch) error {
		for i := range b.Len() {
			b.Row(i).Split(values)
			for c, value := range values {
				if err := bind(statement, c+1, into.Columns[c].Kind, value); err != nil {
					return fmt.Errorf("column %s: %w", into.Columns[c].Name, err)
				}
			}
			if err := statement.Exec(); err != nil {
				return explain(ctx, err)
			}
		}
		return nil
	})
}

func bind(s *sqlite3.Stmt, n int, kind schema.Kind, value []byte) error {
	if value == nil {
		return s.BindNull(n)
	}
	switch kind, value = source.Plain(kind, value); {
	case kind == schema.Int:
		number, err := strconv.ParseInt(string(value), 10, 64)
		return cmp.Or(err, s.BindInt64(n, number))
	case kind == schema.Float:
		number, err := strconv.ParseFloat(string(value), 64)
		if math.IsNaN(number) {
			return errors.New("SQLite cannot hold NaN")
		}
		return cmp.Or(err, s.BindFloat(n, number))
	case kind != schema.Binary:
		return s.BindText(n, string(value))
	case len(value) == 0:
		return s.BindZeroBlob(n, 0)
	}
	return s.BindBlob(n, value)
}
