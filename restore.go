package rowfold

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/internal/export"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// Restored counts the rows that a table of a database took.
type Restored struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// UnfoldInto inserts the rows of some source tables, or of all if none is named, into the existing tables
// of the same names in a database. Parents go before their children, and all go in one transaction.
func (t *Target) UnfoldInto(ctx context.Context, database string, tables ...string) ([]Restored, error) {
	var members []*fold.Member
	for i := 0; len(tables) == 0 && i < len(t.Schema().Tables); i++ {
		members = append(members, t.layout.Home(t.Schema().Tables[i].Name))
	}
	for _, name := range tables {
		m, err := t.home(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(members, m) {
			members = append(members, m)
		}
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Source.Name
	}
	transaction, err := export.Begin(ctx, database, names, true)
	if err != nil {
		return nil, err
	}
	defer transaction.Abort()
	jobs := make([]export.Job, len(members))
	for i, m := range members {
		if jobs[i], err = insertion(m.Source, transaction.Schema); err != nil {
			return nil, err
		}
	}
	counts, err := transaction.Restore(ctx, jobs, func(i int) source.Rows { return t.batches(ctx, members[i]) })
	if err != nil {
		return nil, transaction.Explain(err)
	}
	restored := make([]Restored, len(jobs))
	for i, job := range jobs {
		restored[i] = Restored{Table: job.Table.Name, Rows: counts[i]}
	}
	return restored, transaction.Commit(ctx)
}

// insertion finds a source table and each of its columns in another database.
func insertion(from *schema.Table, in *schema.Schema) (job export.Job, err error) {
	if job.Table, err = in.Find(from.Name); err != nil {
		return job, err
	}
	for _, c := range from.Columns {
		i, err := schema.Match("column", c.Name, job.Table.ColumnNames())
		if err != nil {
			return job, fmt.Errorf("table %s: %w", job.Table.Name, err)
		}
		c.Name = job.Table.Columns[i].Name
		job.Columns = append(job.Columns, c)
	}
	return job, nil
}

// batches streams a member's rows without their lookups.
func (t *Target) batches(ctx context.Context, m *fold.Member) source.Rows {
	return func(write func(*row.Batch) error) error {
		var b row.Batch
		if err := t.flat(ctx, m, func(e *fold.Entry) error {
			if b.Add(e.Values.First(len(m.Source.Columns))); !b.Full() {
				return nil
			}
			defer b.Reset()
			return write(&b)
		}); err != nil {
			return err
		}
		return write(&b)
	}
}
