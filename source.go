package rowfold

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rowfold/rowfold/internal/progress"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/internal/subset"
	"github.com/rowfold/rowfold/internal/task"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
)

// database is a source that is open and catalogued.
type database struct {
	source.Database
	schema *schema.Schema
	close  sync.Once
}

// Close may be called twice. It has no error, as nothing was written.
func (db *database) Close() { db.close.Do(func() { _ = db.Database.Close() }) }

func openDatabase(ctx context.Context, address string, tables []string) (*database, error) {
	db, err := connect.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	s, err := db.Catalogue(ctx, tables)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &database{Database: db, schema: s}, nil
}

// snapshot opens the sessions of a job.
func (db *database) snapshot(ctx context.Context, r Resources) (source.Snapshot, error) {
	return db.Snapshot(ctx, db.schema, r.Workers)
}

// run runs a job on the rows of a snapshot that a plan takes.
func (db *database) run(ctx context.Context, snapshot source.Snapshot, p *plan.Plan, r Resources, job task.Job) (_ *task.Result, err error) {
	job.Workers, job.Memory = r.Workers, r.Memory
	if len(p.Subset) > 0 {
		job.Sort, job.Memory = true, r.Memory/2
		if snapshot, err = subset.Restrict(ctx, snapshot, db.schema, p.Subset, r.Memory/2, job.Meter); err != nil {
			return nil, err
		}
	}
	return task.Run(ctx, snapshot, job)
}

// reading reads a database again, under a new snapshot, each time that it is interrupted.
type reading struct {
	address string
	tables  []string
	retries int
	meter   *progress.Meter
	notes   []string
}

// run calls read, which may be given the database for its first try, until it ends for another reason
// than source.ErrInterrupted or the retries are used up. It closes each database.
func (r *reading) run(ctx context.Context, db *database, read func(*database) error) (err error) {
	for try := 0; ; try++ {
		if db == nil {
			db, err = openDatabase(ctx, r.address, r.tables)
		}
		again := db == nil && try > 0 // the server may be restarting
		if db != nil {
			err = read(db)
			db.Close()
			db, again = nil, errors.Is(err, source.ErrInterrupted)
		}
		if !again || ctx.Err() != nil {
			return err
		}
		if try >= r.retries {
			return fmt.Errorf("giving up after try %d: %w", try+1, err)
		}
		r.notes = append(r.notes, "started again under a new snapshot: "+err.Error())
		r.meter.Begin("waiting to retry", 0)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second << min(try, 6)):
		}
	}
}
