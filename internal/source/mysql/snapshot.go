package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// The tables' writers wait while rowfold waits for its lock, so it tries briefly, a few times.
const (
	lockWait  = 500 * time.Millisecond
	lockPause = 250 * time.Millisecond
	lockTries = 3
)

func (db *database) Snapshot(ctx context.Context, s *schema.Schema, n int) (source.Snapshot, error) {
	snapshot := new(source.Sessions[*conn])
	if db.partial {
		snapshot.Remarks = []string{"the account has rights on single tables, and the server hides any others from it"}
	}
	if err := db.share(ctx, snapshot, s, n); err != nil {
		snapshot.Keep(0)
		return nil, err
	}
	db.sessions, db.tables = snapshot.Open, s.Tables
	return snapshot, nil
}

func (db *database) share(ctx context.Context, snapshot *source.Sessions[*conn], s *schema.Schema, n int) error {
	if err := snapshot.Fill(ctx, n, db.dial); err != nil || len(s.Tables) == 0 {
		return err
	}
	if err := db.watch(ctx, snapshot, s.Tables); err != nil {
		return err
	}
	if err := db.begin(ctx, snapshot, s.Tables); err != nil {
		return err
	}
	// A session that has opened a table keeps it from being altered. One that came to it later would
	// queue behind an ALTER that waits for another session.
	for i, c := range snapshot.Open {
		err := c.hold(ctx, s.Tables)
		if err != nil && (i == 0 || ctx.Err() != nil) {
			return fmt.Errorf("taking a snapshot: %w", err)
		}
		if err != nil {
			snapshot.Fewer(i, err.Error())
			break
		}
	}
	first := snapshot.Open[0]
	now, err := first.describe(ctx)
	if err != nil {
		return err
	}
	for _, c := range snapshot.Open {
		c.relations = first.relations
	}
	return source.Unchanged(s, now)
}

// begin starts the sessions' transactions. Several see one state only if no writer comes between them.
func (db *database) begin(ctx context.Context, snapshot *source.Sessions[*conn], tables []*schema.Table) (err error) {
	if len(snapshot.Open) > 1 {
		// Without autocommit, InnoDB takes part in the lock, and waits for open transactions.
		if err := source.Exec(ctx, db.conn, "SET autocommit = 0"); err != nil {
			return err
		}
		defer func() {
			err = errors.Join(err, source.Exec(ctx, db.conn, "UNLOCK TABLES", "SET autocommit = 1"))
		}()
		if err := db.lock(ctx, snapshot.Open[0], tables); isDenied(err) {
			snapshot.Fewer(1, "the account lacks the LOCK TABLES right, which several need to see the same state")
		} else if _, refused := errors.AsType[*serverError](err); refused {
			snapshot.Fewer(1, "writers kept the tables busy, and several need a brief lock to see the same state")
		} else if err != nil {
			return err
		}
	}
	for _, c := range snapshot.Open {
		if err := source.Exec(ctx, c, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"); err != nil {
			return err
		}
	}
	return nil
}

// lock keeps writers from the tables. The server's own timeout counts for each table anew, so an
// idle session ends the wait instead.
func (db *database) lock(ctx context.Context, idle *conn, tables []*schema.Table) error {
	sql := "LOCK TABLES " + source.List(tables, func(t *schema.Table) string { return db.conn.From(t, nil) + " READ" })
	for try := 1; ; try++ {
		killed := make(chan error, 1)
		timer := time.AfterFunc(lockWait, func() { killed <- source.Exec(ctx, idle, fmt.Sprint("KILL QUERY ", db.conn.id)) })
		err := source.Exec(ctx, db.conn, sql)
		if !timer.Stop() {
			err = errors.Join(err, <-killed)
		}
		if err == nil || isDenied(err) || try == lockTries {
			return err
		}
		if err := source.Exec(ctx, db.conn, "UNLOCK TABLES", "ROLLBACK"); err != nil {
			return err
		}
		time.Sleep(lockPause)
	}
}

// hold opens the tables within the session's transaction.
func (c *conn) hold(ctx context.Context, tables []*schema.Table) error {
	for group := range slices.Chunk(tables, 50) {
		selects := make([]string, len(group))
		for i, t := range group {
			selects[i] = "SELECT 1 FROM " + c.From(t, nil) + " WHERE false"
		}
		if err := source.Exec(ctx, c, strings.Join(selects, " UNION ALL ")); err != nil {
			return err
		}
	}
	return nil
}

// watch makes Release fail if a table that no snapshot covers, such as one in MyISAM, has changed.
func (db *database) watch(ctx context.Context, snapshot *source.Sessions[*conn], tables []*schema.Table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool {
		r := db.conn.relations[t.Name]
		return r != nil && r.transactional
	})
	if len(tables) == 0 {
		return nil
	}
	sql := "CHECKSUM TABLE " + source.List(tables, func(t *schema.Table) string { return db.conn.From(t, nil) })
	before, err := source.Fetch(ctx, db.conn, sql)
	if err != nil {
		return err
	}
	snapshot.Check = func(ctx context.Context) error {
		if err := db.revive(ctx); err != nil {
			return source.Interrupted(err)
		}
		after, err := source.Fetch(ctx, db.conn, sql)
		if err != nil {
			return err
		}
		for i, t := range tables {
			if before[i][1] != after[i][1] {
				return fmt.Errorf("table %s changed while it was read, and its engine has no snapshots; "+
					"stop its writers or convert it to InnoDB, and run the command again", t.Name)
			}
		}
		return nil
	}
	return nil
}

func (c *conn) Read(ctx context.Context, q source.Query) (row.Reader, error) {
	return source.Read(ctx, c, q)
}

func (c *conn) Count(ctx context.Context, q source.Query) (int64, error) {
	return source.Count(ctx, c, q)
}
