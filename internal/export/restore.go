package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/schema"
)

// Restore inserts the rows of several tables, parents before children, and returns how many each job had.
// It leaves PostgreSQL's sequences past the new keys, as the other engines do by themselves.
func (t *Transaction) Restore(ctx context.Context, jobs []Job, rows func(job int) source.Rows) ([]int64, error) {
	counts, waiting := make([]int64, len(jobs)), make([]*schema.Table, len(jobs))
	for i, job := range jobs {
		waiting[i] = job.Table
	}
	var unchecked []*schema.Table
	for range jobs {
		i := next(waiting)
		table := waiting[i]
		// MySQL checks each row as it comes, so the keys of a cycle are checked here, at the end.
		checks := len(parents(table, waiting)) == 0
		if t.Schema.Engine == schema.MySQL {
			if err := t.exec(ctx, "SET foreign_key_checks = %t", checks); err != nil {
				return nil, err
			}
			if !checks {
				unchecked = append(unchecked, table)
			}
		}
		result, err := t.Load(ctx, jobs[i], rows(i))
		if err != nil {
			return nil, err
		}
		counts[i], waiting[i] = result.Rows, nil
	}
	for _, table := range unchecked {
		if err := t.checkKeys(ctx, table); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(jobs) && t.Schema.Engine == schema.Postgres; i++ {
		if err := t.advanceSequences(ctx, jobs[i].Table); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// parents returns the places of those among some tables that a table refers to.
func parents(t *schema.Table, among []*schema.Table) (places []int) {
	for _, key := range t.ForeignKeys {
		if i := slices.IndexFunc(among, func(other *schema.Table) bool { return other != nil && other.Name == key.References }); i >= 0 {
			places = append(places, i)
		}
	}
	return places
}

// next picks a waiting table that has no waiting parent, or else one in a cycle.
func next(waiting []*schema.Table) int {
	at := slices.IndexFunc(waiting, func(t *schema.Table) bool { return t != nil })
	for seen := map[int]bool{}; ; {
		seen[at] = true
		above := slices.DeleteFunc(parents(waiting[at], waiting), func(i int) bool { return seen[i] })
		if len(above) == 0 {
			return at
		}
		at = above[0]
	}
}

// checkKeys checks all of a MySQL table's foreign keys. The Schema lacks those to tables that were not named.
func (t *Transaction) checkKeys(ctx context.Context, table *schema.Table) error {
	columns, err := t.loader.Run(ctx, `SELECT table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE table_schema = database() AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position`)
	if err != nil {
		return err
	}
	quote := t.loader.Quote
	for key := range source.Groups(slices.DeleteFunc(columns, func(c []string) bool { return c[0] != table.Relation }), 2) {
		var match []string
		for _, c := range key {
			match = append(match, "c."+quote(c[2])+" = p."+quote(c[5]))
		}
		orphans, err := t.number(ctx, "SELECT count(*) FROM %s c WHERE %s AND NOT EXISTS (SELECT 1 FROM %s.%s p WHERE %s)", t.loader.Name(table),
			t.terms("c.%s IS NOT NULL", source.Field(key, 2), " AND "), quote(key[0][3]), quote(key[0][4]), strings.Join(match, " AND "))
		if err != nil {
			return err
		}
		if orphans > 0 {
			return fmt.Errorf("table %s: %d of its rows refer to no row of %s; drop that foreign key, or restore its rows too", table.Name, orphans, key[0][4])
		}
	}
	return nil
}

// advanceSequences moves each ascending sequence that fills a column past the column's values.
func (t *Transaction) advanceSequences(ctx context.Context, table *schema.Table) error {
	name := t.loader.Name(table)
	sequences, err := t.loader.Run(ctx, fmt.Sprintf(`SELECT attname, seqrelid FROM pg_attribute a JOIN pg_sequence ON seqincrement > 0 AND (
		seqrelid = pg_get_serial_sequence(%s, attname)::regclass OR seqrelid IN (SELECT refobjid FROM pg_depend JOIN pg_attrdef d
			ON (classid, objid) = ('pg_attrdef'::regclass, d.oid) WHERE (adrelid, adnum) = (a.attrelid, a.attnum)))
		WHERE attrelid = %[1]s::regclass AND attnum > 0 AND NOT attisdropped AND atttypid IN (20, 21, 23)`, source.Quote("'", name)))
	for i := 0; i < len(sequences) && err == nil; i++ {
		err = t.exec(ctx, "SELECT setval(%s, max(%s)) FROM %s HAVING max(%[2]s) > coalesce(pg_sequence_last_value(%[1]s), (SELECT seqstart - 1 FROM pg_sequence WHERE seqrelid = %[1]s))",
			sequences[i][1], t.loader.Quote(sequences[i][0]), name)
	}
	return err
}
