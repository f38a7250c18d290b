package source_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/source/connect"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/schema"
)

var (
	mysqls   = []testenv.Engine{testenv.EngineMariaDB, testenv.EngineMySQL}
	postgres = []testenv.Engine{testenv.EnginePostgres}
	servers  = slices.Concat(mysqls, postgres)
)

// on runs a test on an empty database of each engine.
func on(t *testing.T, engines []testenv.Engine, test func(*testing.T, *testenv.Database)) {
	t.Parallel()
	for _, e := range engines {
		t.Run(string(e), func(t *testing.T) {
			t.Parallel()
			test(t, e.New(t))
		})
	}
}

// subject is a catalogued database, and a snapshot of it once begin has been called.
type subject struct {
	*schema.Schema
	source.Snapshot
	source.Session // the first
	db             source.Database
	t              *testing.T
}

func catalogue(t *testing.T, address string, tables ...string) *subject {
	t.Helper()
	db, err := connect.Open(t.Context(), address)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	s, err := db.Catalogue(t.Context(), tables)
	must(t, err)
	return &subject{Schema: s, db: db, t: t}
}

func (s *subject) begin(sessions int) *subject {
	s.t.Helper()
	snapshot, err := s.db.Snapshot(s.t.Context(), s.Schema, sessions)
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, snapshot.Release(context.Background())) })
	s.Snapshot, s.Session = snapshot, snapshot.Sessions()[0]
	return s
}

func open(t *testing.T, address string) *subject {
	t.Helper()
	return catalogue(t, address).begin(1)
}

// refusal returns the error with which a database fails to be opened or catalogued.
func refusal(t *testing.T, address string, tables ...string) error {
	db, err := connect.Open(t.Context(), address)
	if err == nil {
		_, err = db.Catalogue(t.Context(), tables)
		must(t, db.Close())
	}
	return err
}

// rows returns a query's rows as text, sorted unless it has an order, and checks the server's count.
func (s *subject) rows(q source.Query) []string {
	s.t.Helper()
	r, err := s.Read(s.t.Context(), q)
	must(s.t, err)
	var rows []string
	must(s.t, row.Drain(r, new(row.Batch), func(b *row.Batch) error {
		for i := range b.Len() {
			if !slices.Equal(b.Row(i), row.Of(b.Row(i).Values()...)) {
				return fmt.Errorf("row %q is not in its shortest encoding", b.Row(i))
			}
			rows = append(rows, text(b.Row(i)))
		}
		return nil
	}))
	count, err := s.Count(s.t.Context(), q)
	must(s.t, err)
	if count != int64(len(rows)) {
		s.t.Errorf("read %d rows and counted %d", len(rows), count)
	}
	if q.Order == nil {
		slices.Sort(rows)
	}
	return rows
}

func (s *subject) all(table string) []string {
	s.t.Helper()
	return s.rows(source.Query{Table: s.Table(table)})
}

// ask runs a statement within the first session.
func (s *subject) ask(sql string) [][]string {
	s.t.Helper()
	rows, err := source.Fetch(s.t.Context(), s.Session.(source.Conn), sql)
	must(s.t, err)
	return rows
}

func text(r row.Row) string {
	var values []string
	for _, v := range r.Values() {
		if v == nil {
			v = []byte("∅")
		}
		values = append(values, string(v))
	}
	return strings.Join(values, "|")
}

func bound(inclusive bool, values ...string) *source.Bound {
	b := &source.Bound{Inclusive: inclusive}
	for _, v := range values {
		b.Values = row.AppendString(b.Values, v)
	}
	return b
}

// numbers returns a table expression with a column n from 1 to count, which is at most a million.
func numbers(count int) string {
	const digit = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
		"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	sum, from := "1", []string{}
	for place := 1; place < count; place *= 10 {
		sum += fmt.Sprintf(" + %d * d%[1]d.d", place)
		from = append(from, fmt.Sprintf("%s d%d", digit, place))
	}
	return fmt.Sprintf("(SELECT %s AS n FROM %s WHERE %[1]s <= %[3]d ORDER BY 1 LIMIT %[3]d) numbers", sum, strings.Join(from, ", "), count)
}

func binaryType(d *testenv.Database) (name string, literal func(hex string) string) {
	if d.Engine == testenv.EnginePostgres {
		return "bytea", func(hex string) string { return `'\x` + hex + "'" }
	}
	return "VARBINARY(16)", func(hex string) string { return "X'" + hex + "'" }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares what two values print.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Errorf("%s:\n got %.600q\nwant %.600q", what, g, w)
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
