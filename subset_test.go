package rowfold_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/plan"
)

func withSubset(table, where string) option {
	return func(o *rowfold.MigrateOptions) { o.Subset = append(o.Subset, plan.Subset{Table: table, Where: where}) }
}

// firstColumn lists the first values of a table's rows, sorted.
func (m migrated) firstColumn(table string) string {
	m.t.Helper()
	var values []string
	for _, r := range m.records(m.Unfold(table)) {
		values = append(values, string(r.Values[0]))
	}
	slices.Sort(values)
	return fmt.Sprint(table, values)
}

func TestSubsetTakesDescendantsAndAllTheyReferTo(t *testing.T) {
	for _, engine := range testenv.Engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db := engine.New(t)
			db.Exec(`
				CREATE TABLE office (code VARCHAR(3) PRIMARY KEY);
				CREATE TABLE staff (id INT PRIMARY KEY, boss INT, office VARCHAR(3),
					FOREIGN KEY (boss) REFERENCES staff (id), FOREIGN KEY (office) REFERENCES office (code));
				CREATE TABLE customer (id INT PRIMARY KEY, country VARCHAR(9));
				CREATE TABLE sale (id INT PRIMARY KEY, customer INT NOT NULL, staff INT,
					FOREIGN KEY (customer) REFERENCES customer (id), FOREIGN KEY (staff) REFERENCES staff (id));
				CREATE TABLE note (words VARCHAR(9), sale INT NOT NULL, FOREIGN KEY (sale) REFERENCES sale (id));
				CREATE TABLE apart (id INT PRIMARY KEY);
				INSERT INTO office VALUES ('hq'), ('mid'), ('out');
				INSERT INTO staff VALUES (1, NULL, 'hq'), (2, 1, 'mid'), (3, 2, NULL), (4, 1, 'out'), (5, 3, NULL);
				INSERT INTO customer VALUES (1, 'Peru'), (2, 'Chad'), (3, 'Peru');
				INSERT INTO sale VALUES (1, 1, 3), (2, 2, 3), (3, 1, NULL), (4, 2, 4);
				INSERT INTO note VALUES ('twice', 1), ('twice', 1), ('other', 2);
				INSERT INTO apart VALUES (1)`)
			contents := func(m migrated) (all []string) {
				for _, table := range m.Schema().Tables {
					all = append(all, m.firstColumn(table.Name))
				}
				return all
			}
			m := migrate(t, db.URL, withSubset("Customer", "country = 'Peru'"))
			sameLines(t, contents(m), []string{"apart[]", "customer[1 3]", "note[twice twice]", "office[hq mid]", "sale[1 3]", "staff[1 2 3]"})
			sameLines(t, contents(migrate(t, db.URL, withSubset("office", "code = 'mid'"), withSubset("apart", "1 = 1"))),
				[]string{"apart[1]", "customer[1 2]", "note[other twice twice]", "office[hq mid]", "sale[1 2]", "staff[1 2 3 5]"})

			// The target remembers its subset.
			db.Exec(`UPDATE sale SET customer = 3 WHERE id = 4; INSERT INTO customer VALUES (4, 'Chad')`)
			sameLines(t, m.differences(db.URL), []string{"missing office code = 'out'", "missing sale id = 4", "missing staff id = 4"})
			m.mustSync(db.URL)
			sameLines(t, m.differences(db.URL), nil)

			_, err := rowfold.Migrate(t.Context(), options(t, db.URL, withSubset("customer", "country = 'Mali'")))
			expectError(t, err, "no row of customer")
			_, err = rowfold.Migrate(t.Context(), options(t, db.URL, withSubset("customer", "land = 'Peru'")))
			expectError(t, err, "the subset customer:land", "land")
		})
	}
}

func TestSubsetsOfRandomDatabasesLeaveNothingDangling(t *testing.T) {
	for seed := range uint64(*seeds) {
		m, db := newModel(2000+seed, testenv.EngineSQLite), testenv.SQLite(t)
		db.Exec(m.script())
		chosen := pick(m, m.tables...)
		picked := map[*modelTable]map[int]bool{}
		for _, table := range m.tables {
			picked[table] = map[int]bool{}
		}
		for i, values := range chosen.rows {
			picked[chosen][i] = values[len(values)-1] == nil
		}
		if !slices.Contains(slices.Collect(maps.Values(picked[chosen])), true) {
			continue
		}
		// Parents come before their children in the model, so one pass each way is enough.
		pairs := func(table *modelTable, visit func(child, parent int)) {
			for i := 0; table.parent != nil && i < len(table.rows); i++ {
				key := quoted(project(table.rows[i], table.via))
				if j := slices.IndexFunc(table.parent.rows, func(p [][]byte) bool { return quoted(project(p, table.parent.key)) == key }); j >= 0 {
					visit(i, j)
				}
			}
		}
		for _, table := range m.tables {
			pairs(table, func(i, j int) { picked[table][i] = picked[table][i] || picked[table.parent][j] })
		}
		for _, table := range slices.Backward(m.tables) {
			pairs(table, func(i, j int) { picked[table.parent][j] = picked[table.parent][j] || picked[table][i] })
		}

		target := migrate(t, db.URL, withPlan(t, "tables: []"), withSubset(chosen.name, fmt.Sprintf("c%d IS NULL", len(chosen.types)-1)))
		for _, table := range m.tables {
			var want []string
			for i, values := range table.rows {
				if picked[table][i] {
					want = append(want, quoted(values))
				}
			}
			slices.Sort(want)
			sameLines(t, sortedValues(target.records(target.Unfold(table.name))), want)
		}
	}
}

func TestASmallSubsetOfALargeHierarchyNeedsLittleMemory(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec(`
		CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INT REFERENCES staff);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 4000) INSERT INTO staff SELECT i, 4001 - (4001 - i) / 2 FROM n;
		UPDATE staff SET boss = NULL WHERE id = 4000`)
	m := migrate(t, db.URL, withSubset("staff", "id = 3001"), func(o *rowfold.MigrateOptions) { o.Memory = 10_000 })
	if m.summary.Rows != 1+3+9 { // itself, three below and nine above
		t.Errorf("the subset is %s", m.firstColumn("staff"))
	}
}
