package rowfold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/progress"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/internal/task"
	"github.com/rowfold/rowfold/internal/verify"
	"github.com/rowfold/rowfold/schema"
)

// Difference is a row, a line of an index, a cell or a whole table in which source and target differ.
type Difference = verify.Difference

// The kinds of Difference.
const (
	Changed = verify.Changed
	Missing = verify.Missing // in the source only
	Extra   = verify.Extra   // in the target only
)

// VerifyOptions say what to compare.
type VerifyOptions struct {
	Source, Target string
	Resources
	// Difference is called for each difference, in no fixed order and one call at a time.
	Difference func(Difference)
}

// Verification sums up a comparison.
type Verification struct {
	Equal   bool  `json:"equal"`
	Tables  int   `json:"tables"`
	Rows    int64 `json:"rows"` // in the source
	Changed int64 `json:"changed"`
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
}

// Verify compares a database with a target row by row, copies and indexes included. A difference is no
// error; a damaged target is, and so is a table whose columns or key have changed.
func Verify(ctx context.Context, o VerifyOptions) (*Verification, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	result := &Verification{Equal: true}
	reporter := &verify.Reporter{Report: func(d Difference) {
		result.Equal = false
		*map[verify.Kind]*int64{Changed: &result.Changed, Missing: &result.Missing, Extra: &result.Extra}[d.Kind]++
		if o.Difference != nil {
			o.Difference(d)
		}
	}}
	target, err := Open(ctx, o.Target)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	db, err := connect.Open(ctx, o.Source)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	s, err := db.Catalogue(ctx, target.plan.Only)
	if err != nil {
		return nil, err
	}
	if err := sameTables(target.Schema(), s); err != nil {
		return nil, fmt.Errorf("%w; migrate again with --replace", err)
	}
	s.Tables = slices.DeleteFunc(s.Tables, func(t *schema.Table) bool {
		isNew := target.Schema().Table(t.Name) == nil
		if isNew {
			reporter.Report(Difference{Kind: Missing, Table: t.Name})
		}
		return isNew
	})
	p, err := target.planFor(s)
	if err != nil {
		return nil, err
	}

	snapshot, err := db.Snapshot(ctx, s, o.Workers)
	if err != nil {
		return nil, err
	}
	defer release(ctx, snapshot)
	meter, stop := progress.Watch(o.Progress)
	defer stop()
	read, err := task.Run(ctx, snapshot, task.Job{
		Layout: fold.New(s, p), Workers: o.Workers, Memory: o.Memory, Count: true, Meter: meter,
		Open: func(ctx context.Context, r task.Range) (task.Output, error) {
			return verify.Compare(ctx, target.reader, r.Table, r.Keys, reporter)
		},
	})
	if err != nil {
		return nil, err
	}
	for _, t := range s.Tables {
		result.Tables, result.Rows = result.Tables+1, result.Rows+read.Rows[t.Name].Count
	}
	return result, nil
}

// sameTables checks that each table that was migrated still has its columns and its key.
func sameTables(migrated, now *schema.Schema) error {
	list := func(names []string) string { return "(" + strings.Join(names, ", ") + ")" }
	for _, was := range migrated.Tables {
		switch is := now.Table(was.Name); {
		case is == nil:
			return fmt.Errorf("the source's schema has changed: the table %s is gone", was.Name)
		case !slices.Equal(is.ColumnNames(), was.ColumnNames()):
			return fmt.Errorf("the source's schema has changed: %s had the columns %s, and has %s", was.Name, list(was.ColumnNames()), list(is.ColumnNames()))
		case !slices.Equal(is.Key, was.Key):
			return fmt.Errorf("the source's schema has changed: %s had the key %s, and has %s", was.Name, list(was.Key), list(is.Key))
		}
	}
	return nil
}
