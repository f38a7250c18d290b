package postgres

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// loader is a source.Loader. Its session keeps the account's settings, on which triggers and defaults may rely.
type loader struct {
	pg      *pgconn.PgConn
	dialect *conn
}

func (db *database) Loader(ctx context.Context, _ bool) (source.Loader, error) {
	pg, err := pgconn.ConnectConfig(ctx, db.config)
	if err != nil {
		return nil, refused(ctx, err)
	}
	l := &loader{pg: pg, dialect: db.conn}
	if _, err := l.Run(ctx, `BEGIN; SET client_encoding = 'UTF8'; SET statement_timeout = 0; SET standard_conforming_strings = on;
		SET IntervalStyle = 'postgres'; SET CONSTRAINTS ALL DEFERRED`); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *loader) Quote(name string) string       { return l.dialect.Quote(name) }
func (l *loader) Name(t *schema.Table) string    { return l.dialect.qualified(t) }
func (*loader) Transactional(*schema.Table) bool { return true }
func (l *loader) Close() error                   { return l.pg.Close(context.Background()) }

func (l *loader) Run(ctx context.Context, sql string) (rows [][]string, err error) {
	results, err := l.pg.Exec(ctx, sql).ReadAll()
	for _, result := range results {
		for _, values := range result.Rows {
			texts := make([]string, len(values))
			for i, value := range values {
				texts[i] = string(value)
			}
			rows = append(rows, texts)
		}
	}
	return rows, detailed(err)
}

// detailed adds what the server says of the row.
func detailed(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(strings.Join(slices.DeleteFunc([]string{e.Message, e.Detail, e.Where}, func(s string) bool { return s == "" }), "; "))
	}
	return err
}

func (l *loader) Generated(ctx context.Context, t *schema.Table) ([]string, error) {
	rows, err := l.Run(ctx, "SELECT attname FROM pg_attribute a WHERE to_jsonb(a) ->> 'attgenerated' <> '' AND attrelid = "+l.dialect.relations[t.Name].oid)
	return source.Field(rows, 0), err
}

func (l *loader) Insert(ctx context.Context, into source.Insertion, rows source.Rows) error {
	r, w := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := l.pg.CopyFrom(ctx, r, "COPY "+into.Head(l.Quote)+" FROM STDIN")
		r.CloseWithError(detailed(err))
		copied <- detailed(err)
	}()
	tabbed := source.Tabbed{Columns: into.Columns, BeforeHex: `\\x`, AfterInstant: " UTC"}
	var text []byte
	var stopped bool
	err := rows(func(b *row.Batch) error {
		text = tabbed.Append(text[:0], b)
		_, err := w.Write(text)
		stopped = err != nil
		return err
	})
	w.CloseWithError(err)
	if refusal := <-copied; err == nil || stopped && refusal != nil {
		return refusal
	}
	return err
}
