package rowfold_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/testenv"
)

var seeds = flag.Int("seeds", 8, "random databases for each engine")

// Whatever the schema and the plan, the cells do not depend on workers, memory, ranges or the path,
// and each way of reading them gives the source's rows.
func TestRandomDatabases(t *testing.T) {
	for n, engine := range testenv.Engines {
		for i := range *seeds {
			seed := uint64(i*len(testenv.Engines) + n)
			t.Run(fmt.Sprint(engine, "/", seed), func(t *testing.T) {
				t.Parallel()
				m, db := newModel(seed, engine), engine.New(t)
				db.Exec(m.script())
				text, err := m.plan().YAML()
				if err != nil {
					t.Fatal(err)
				}
				t.Logf("%s", text)
				first := migrate(t, db.URL, withPlan(t, string(text)), func(o *rowfold.MigrateOptions) { o.Workers = 1 })
				for _, table := range m.tables {
					checkTable(t, m, first, table)
				}
				sameLines(t, first.differences(db.URL), nil)

				want := allCells(first)
				for _, sorted := range []bool{false, true} {
					other := migrate(t, db.URL, withPlan(t, string(text)), func(o *rowfold.MigrateOptions) {
						o.Sort, o.Workers, o.Codec = sorted, 2+m.IntN(3), pick(m, hfile.None, hfile.Snappy, hfile.Gzip)
						o.Memory, o.RangeBytes = 1<<(13+m.IntN(6)), 1<<(12+m.IntN(4))
					})
					sameLines(t, allCells(other), want)
				}
			})
		}
	}
}

func allCells(m migrated) []string {
	var lines []string
	for _, t := range m.summary.Targets {
		lines = append(lines, m.cells(m.Scan(t.Name))...)
	}
	return lines
}

func checkTable(t *testing.T, m *model, target migrated, table *modelTable) {
	t.Helper()
	var want []string
	for _, values := range table.rows {
		want = append(want, quoted(values))
	}
	slices.Sort(want)
	sameLines(t, sortedValues(target.records(target.Unfold(table.name))), want)

	scanned := target.records(target.Scan(table.name))
	sameLines(t, sortedValues(scanned), want)
	for i, record := range scanned {
		checkRelatives(t, m, target, table, record)
		if table.key == nil || i%7 != 0 {
			continue
		}
		var typed []string
		for _, column := range table.key {
			typed = append(typed, m.literal(table.types[column], record.Values[column]))
		}
		got := target.records(target.Get(table.name, typed...))
		sameLines(t, sortedValues(got), []string{quoted(record.Values)})
		checkRelatives(t, m, target, table, got[0])
	}
}

// checkRelatives checks that a record has exactly its children, and the values that it looks up.
func checkRelatives(t *testing.T, m *model, target migrated, table *modelTable, record *rowfold.Record) {
	t.Helper()
	for _, lookup := range record.Lookups {
		want := [][]byte{nil}
		for _, values := range table.parent.rows {
			if quoted(project(values, table.parent.key)) == quoted(project(record.Values, table.via)) {
				want = values[len(values)-1:]
			}
		}
		sameLines(t, []string{quoted(lookup.Values)}, []string{quoted(want)})
	}
	key := quoted(project(record.Values, table.key))
	for i, child := range m.tables {
		folded := slices.ContainsFunc(target.summary.Tables, func(s rowfold.SourceTable) bool { return s.Name == child.name && s.Fold != "" })
		if child.parent != table || !folded {
			continue
		}
		var want []string
		for _, values := range m.tables[i].rows {
			if quoted(project(values, child.via)) == key {
				want = append(want, quoted(values))
			}
		}
		slices.Sort(want)
		sameLines(t, sortedValues(record.Children[child.name]), want)
	}
}
