package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"

func (db *database) Snapshot(ctx context.Context, s *schema.Schema, n int) (source.Snapshot, error) {
	snapshot := new(source.Sessions[*conn])
	if err := db.share(ctx, snapshot, s, n); err != nil {
		snapshot.Keep(0)
		return nil, err
	}
	db.sessions = snapshot.Open
	return snapshot, nil
}

// share locks the tables before it takes the snapshot, as TRUNCATE and an ALTER that rewrites a table
// would leave an older snapshot with no rows.
func (db *database) share(ctx context.Context, snapshot *source.Sessions[*conn], s *schema.Schema, n int) error {
	if err := snapshot.Fill(ctx, 1, db.dial); err != nil {
		return err
	}
	first := snapshot.Open[0]
	lock := "" // an empty statement
	if len(s.Tables) > 0 {
		lock = "LOCK " + source.List(s.Tables, first.qualified) + " IN ACCESS SHARE MODE"
	}
	if err := source.Exec(ctx, first, begin, lock); err != nil {
		return fmt.Errorf("taking a snapshot: %w", err)
	}
	catalogued := source.ByName(s.Tables)
	now, err := first.describe(ctx, func(all *schema.Schema) error {
		all.Tables = slices.DeleteFunc(all.Tables, func(t *schema.Table) bool { return catalogued[t.Name] == nil })
		return nil
	})
	if err != nil {
		return err
	}
	if err := source.Unchanged(s, now); err != nil || n <= 1 {
		return err
	}
	exported, err := source.Fetch(ctx, first, "SELECT pg_export_snapshot()")
	if err != nil {
		return fmt.Errorf("sharing the snapshot: %w; use one worker", err)
	}
	if lock != "" {
		lock += " NOWAIT" // behind an ALTER that waits for the first session, it would wait for ever
	}
	return snapshot.Fill(ctx, n, func(ctx context.Context) (*conn, error) {
		c, err := db.dial(ctx)
		if err != nil {
			return nil, err
		}
		c.relations = first.relations
		if err := source.Exec(ctx, c, begin, "SET TRANSACTION SNAPSHOT "+source.Quote("'", exported[0][0]), lock); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	})
}

func (c *conn) Read(ctx context.Context, q source.Query) (row.Reader, error) {
	return source.Read(ctx, c, q)
}

func (c *conn) Count(ctx context.Context, q source.Query) (int64, error) {
	return source.Count(ctx, c, q)
}
