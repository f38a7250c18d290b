// Package source reads a relational database: its catalogue, and its rows under one snapshot.
// Each engine has a package below this one.
package source

import (
	"context"
	"errors"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// ErrInterrupted marks the loss of a snapshot, after which a new one may well succeed: a connection broke
// or stalled, or the snapshot gave way to a change of the schema.
var ErrInterrupted = errors.New("the reading was interrupted")

// Database is an open database. Its methods are not safe for concurrent use.
type Database interface {
	// Catalogue describes the named tables, or all tables if none is named. It leaves out foreign keys
	// to other tables than those, and refuses a table of which the account cannot see every row and column.
	Catalogue(ctx context.Context, tables []string) (*schema.Schema, error)
	// Snapshot opens up to n sessions that all see the catalogued tables as they are at one moment.
	Snapshot(ctx context.Context, s *schema.Schema, n int) (Snapshot, error)
	Close() error
}

// Snapshot is one state of a database.
type Snapshot interface {
	// Sessions returns at least one session.
	Sessions() []Session
	// Notes tells the user what is unusual, such as why there are fewer sessions than were asked for.
	Notes() []string
	// Release ends the sessions. It fails if they may not all have seen one state, as when a table
	// outside transactions changed. Later calls do nothing.
	Release(ctx context.Context) error
}

// Session is one connection within a snapshot. It serves one goroutine, and one query at a time.
// Cancelling a call's context ends the call promptly, and may end the session. So may closing a reader
// long before its end.
type Session interface {
	// Read runs a query and streams its rows, in canonical form.
	Read(ctx context.Context, q Query) (row.Reader, error)
	// Count returns the server's own count of the rows that Read would return.
	Count(ctx context.Context, q Query) (int64, error)
	// Parts cuts a table into at most n parts of about equal size that are cheap to read in the order
	// of storage. Each row is in exactly one part, and there is always one part or more.
	Parts(ctx context.Context, t *schema.Table, n int) ([]Part, error)
	// Sample returns about n points, in any order, that show how a table's rows spread over the
	// values of some columns. It costs a small share of reading the table wherever the engine allows.
	Sample(ctx context.Context, t *schema.Table, columns []string, n int) ([]Point, error)
}

// Part is a share of a table, as a SQL predicate. The empty Part is the whole table.
type Part string

// Point stands for a number of rows whose values in the sampled columns are at or just after Values.
type Point struct {
	Values row.Row
	Rows   int64
}

// Query selects rows of one table. Its zero fields select everything, in any order.
type Query struct {
	Table *schema.Table
	// Columns are the columns to read; nil means all, in the table's order.
	Columns []string
	// Joins add columns of referenced rows, in this order, after Columns.
	Joins []Join
	Part  Part
	// Where is a predicate in SQL on the table's own columns, as a user wrote it.
	Where string

	// Order sorts the rows by these columns, ascending.
	Order []string
	// From and To bound the leading columns of Order, as many as each has values, compared as a tuple.
	From, To *Bound
	Limit    int
}

// Bound is one end of a range of keys. It holds no NULL, and a row with a NULL to compare is outside it.
type Bound struct {
	Values    row.Row
	Inclusive bool
}

// Join reads Columns of the row of Table that Key refers to, matched as the database matches a foreign
// key, collation included. They are NULL where there is no such row.
type Join struct {
	Key     schema.ForeignKey
	Table   *schema.Table
	Columns []string
}
