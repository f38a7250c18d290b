package rowfold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/plan"
)

const (
	school   = "examples/school.sql"
	exam1    = `{"id":1,"school_id":78,"passed":35,"failed":5,"total":40,"type_id":1}`
	exam2    = `{"id":2,"school_id":78,"passed":41,"failed":3,"total":44,"type_id":2}`
	school78 = `{"id":78,"name":"Hillside School","language":"French","exam":[` + exam1 + "," + exam2 + `]}`
)

func TestSchoolHasTheCellsOfTheManual(t *testing.T) {
	for fold, want := range map[plan.Fold][]string{
		plan.Columns:  {`school 0000000078 exam:0000000001#passed @1 "35"`, `school 0000000078 exam:0000000002#passed @1 "41"`},
		plan.Versions: {`school 0000000078 exam:passed @2 "41"`, `school 0000000078 exam:passed @1 "35"`},
		plan.Rows:     {`school 0000000078#0000000001 exam:passed @1 "35"`, `school 0000000078#0000000002 exam:passed @1 "41"`},
	} {
		t.Run(string(fold), func(t *testing.T) {
			m := migrate(t, school, withFold(fold))
			m.expect(m.Get("school", "78", "79"), school78, `{"id":79,"name":"New School","language":null,"exam":[]}`)
			m.expect(m.Get("EXAM", "2"), exam2)
			m.expect(m.Get("exam", "4"), `{"id":4,"school_id":80,"passed":null,"failed":null,"total":52,"type_id":2}`)
			cells := m.cells(m.Get("school", "78"))
			sameLines(t, slices.DeleteFunc(cells, func(c string) bool { return !strings.Contains(c, "passed") }), want)
		})
	}
}

func TestPlanShapesKeysAndCells(t *testing.T) {
	m := migrate(t, school, withPlan(t, `
tables:
  - name: school
    salt: 8
    children:
      - {table: exam, family: e, lookups: [{table: exam_type, columns: [name]}]}
  - {name: exam_type, reverse: true}
mapping:
  - {table: exam, columns: [{name: id, width: 3}, {name: passed, cell: p}]}`))
	cells := slices.Concat(m.cells(m.Scan("school")), m.cells(m.Scan("exam_type")), m.cells(m.Scan("exam_by_id")))
	for _, want := range []string{
		`school 3#0000000078 e:001#p @1 "35"`,
		`school 3#0000000078 e:002#exam_type.name @1 "Reading"`,
		`exam_type 2000000000 exam_type:name @1 "Reading"`,
		`exam_by_id 002 i:row @1 "3#0000000078"`,
	} {
		if !slices.Contains(cells, want) {
			t.Errorf("no cell %s among\n%s", want, strings.Join(cells, "\n"))
		}
	}
	m.expect(m.Get("exam", "2"), strings.TrimSuffix(exam2, "}")+`,"exam_type":{"name":"Reading"}}`)
}

func TestChildrenGoWhereTheServerFindsTheirParent(t *testing.T) {
	for _, c := range []struct {
		engine             testenv.Engine
		keyType, childType string
		parents, children  string
		want               string // each parent, and its children in their own spelling
	}{
		{testenv.EngineMariaDB, "VARCHAR(8) COLLATE utf8mb4_general_ci", "VARCHAR(8) COLLATE utf8mb4_general_ci",
			`('3k'), ('apex'), ('Bolt'), ('cam'), ('Écrou'), ('o''ring'), ('Zip'), ('_tmp')`, `(1,'BOLT'), (2,'ecrou'), (3,'cam ')`,
			`3k[] Bolt[BOLT] Zip[] _tmp[] apex[] cam[cam ] o'ring[] Écrou[ecrou]`},
		{testenv.EngineMySQL, "VARCHAR(8)", "VARCHAR(8)", `('Bolt'), ('cam')`, `(1,'BÖLT')`, `Bolt[BÖLT] cam[]`},
		{testenv.EngineSQLite, "TEXT COLLATE NOCASE", "TEXT", `('Bolt'), ('cam')`, `(1,'BOLT'), (2,'bolt')`, `Bolt[BOLT bolt] cam[]`},
		{testenv.EnginePostgres, "numeric", "numeric", `(1.0), (-2)`, `(1,1.00), (2,-2.0)`, `-2[-2.0] 1.0[1.00]`},
		{testenv.EnginePostgres, "int", "bigint", `(1), (-2)`, `(1,1), (2,-2)`, `-2[-2] 1[1]`},
	} {
		t.Run(string(c.engine)+" "+c.keyType, func(t *testing.T) {
			t.Parallel()
			db := c.engine.New(t)
			db.Exec(fmt.Sprintf(`
				CREATE TABLE sku (code %s PRIMARY KEY);
				CREATE TABLE stock (id INT PRIMARY KEY, code %s NOT NULL, FOREIGN KEY (code) REFERENCES sku (code));
				INSERT INTO sku VALUES %s; INSERT INTO stock VALUES %s`, c.keyType, c.childType, c.parents, c.children))
			m := migrate(t, db.URL, tinyRanges)
			var got []string
			for _, sku := range m.records(m.Scan("sku")) {
				var codes []string
				for _, stock := range sku.Children["stock"] {
					codes = append(codes, string(stock.Values[1]))
				}
				got = append(got, fmt.Sprintf("%s%s", sku.Values[0], codes))
			}
			sameLines(t, []string{strings.Join(got, " ")}, []string{c.want})
		})
	}
}

func TestForeignKeyToAnotherUniqueKey(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE TABLE account (id int PRIMARY KEY, login text UNIQUE);
		CREATE TABLE visit (login text REFERENCES account (login), n int, PRIMARY KEY (login, n));
		INSERT INTO account VALUES (1, 'b'), (2, 'a'); INSERT INTO visit VALUES ('a', 1)`)
	m := migrate(t, db.URL)
	m.expect(m.Scan("account"), `{"id":1,"login":"b","visit":[]}`, `{"id":2,"login":"a","visit":[{"login":"a","n":1}]}`)
	m.expect(m.Get("visit", "a", "1"), `{"login":"a","n":1}`)
}

func TestAKeyThatIsNotUniqueIsNotFolded(t *testing.T) {
	db := testenv.MariaDB(t)
	db.Exec(`
		CREATE TABLE a (id INT PRIMARY KEY, k INT NOT NULL, KEY (k));
		CREATE TABLE b (id INT PRIMARY KEY, k INT NOT NULL, FOREIGN KEY (k) REFERENCES a (k));
		INSERT INTO a VALUES (1, 7), (2, 7); INSERT INTO b VALUES (1, 7)`)
	m := migrate(t, db.URL)
	m.expect(m.Scan("a"), `{"id":1,"k":7}`, `{"id":2,"k":7}`)
	m.expect(m.Scan("b"), `{"id":1,"k":7}`)
}

func TestRowsWithoutAParentHaveATableOfTheirOwn(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE TABLE firm (id int PRIMARY KEY);
		CREATE TABLE firm_site (firm bigint, n int, PRIMARY KEY (firm, n));
		INSERT INTO firm VALUES (10); INSERT INTO firm_site VALUES (-8000000000000000000, 1), (9, 1), (10, 1), (11, 1), (8000000000000000000, 1);
		ALTER TABLE firm_site ADD FOREIGN KEY (firm) REFERENCES firm NOT VALID`)
	m := migrate(t, db.URL)
	m.expect(m.Scan("firm"), `{"id":10,"firm_site":[{"firm":10,"n":1}]}`)
	m.expect(m.Get("firm_site", "8000000000000000000", "1", "9", "1"), `{"firm":8000000000000000000,"n":1}`, `{"firm":9,"n":1}`)
	if site := m.summary.Tables[1]; site.Rows != 5 || site.Orphans != 4 || site.OrphansIn != "firm_site" {
		t.Errorf("the summary has %+v", site)
	}
}

func TestKeysThatBecomeEqualAreRefused(t *testing.T) {
	db := testenv.MariaDB(t)
	db.Exec(`
		CREATE TABLE sign (k VARCHAR(4) CHARACTER SET cp932 COLLATE cp932_bin PRIMARY KEY);
		INSERT INTO sign VALUES (_cp932 X'81E0'), (_cp932 X'8790')`)
	_, err := rowfold.Migrate(t.Context(), options(t, db.URL))
	expectError(t, err, "sign, row k = '≒'", "same key")
}

func TestOddNamesStayApartAndInsideTheTarget(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE SCHEMA "eu.shop"; CREATE SCHEMA eu;
		CREATE TABLE "eu.shop"."order" ("select" int PRIMARY KEY, "Qty" int, qty int);
		CREATE TABLE eu."shop.order" (id int PRIMARY KEY);
		CREATE TABLE eu."in/out" ("say ""hi""" int PRIMARY KEY);
		CREATE TABLE "../订单" ("a#b" int PRIMARY KEY, "null" int);
		INSERT INTO "eu.shop"."order" VALUES (1,2,3); INSERT INTO eu."shop.order" VALUES (4);
		INSERT INTO eu."in/out" VALUES (5); INSERT INTO "../订单" VALUES (6, 7)`)
	m := migrate(t, db.URL)
	var got []string
	for _, table := range m.Schema().Tables {
		got = append(got, m.json(m.Unfold(table.Name))...)
	}
	slices.Sort(got)
	sameLines(t, got, []string{`{"a#b":6,"null":7}`, `{"id":4}`, `{"say \"hi\"":5}`, `{"select":1,"Qty":2,"qty":3}`})
	if beside, _ := os.ReadDir(filepath.Dir(m.address)); len(beside) != 1 {
		t.Errorf("the target's folder holds %v", beside)
	}
}

// rangeSizes returns the bytes of each range of a family.
func rangeSizes(t *testing.T, m migrated, table, family string) []int64 {
	t.Helper()
	files, err := os.ReadDir(filepath.Join(m.address, table, family))
	if err != nil {
		t.Fatal(err)
	}
	var sizes []int64
	for _, f := range files {
		info, err := f.Info()
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, info.Size())
	}
	return sizes
}

func TestSparseSkewedKeysAreCutByRows(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE TABLE ledger (acct bigint, seq int, PRIMARY KEY (acct, seq));
		INSERT INTO ledger SELECT 3, g FROM generate_series(1, 99998) g;
		INSERT INTO ledger VALUES (4, 1), (8000000000000000000, 1)`)
	m := migrate(t, db.URL)
	sizes := rangeSizes(t, m, "ledger", "ledger")
	if m.summary.Rows != 100_000 || len(sizes) < 2 || len(sizes) > 8 || slices.Max(sizes) > 2*slices.Min(sizes) {
		t.Errorf("%d rows are in ranges of %v bytes", m.summary.Rows, sizes)
	}
}

func TestSaltSpreadsNeighbours(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(`
		CREATE TABLE cart (id int PRIMARY KEY);
		CREATE TABLE cart_line (cart_id int REFERENCES cart, n int, PRIMARY KEY (cart_id, n));
		INSERT INTO cart SELECT generate_series(1, 8000);
		INSERT INTO cart_line SELECT id, n FROM cart, generate_series(1, 3) n`)
	m := migrate(t, db.URL, withPlan(t, "tables: [{name: cart, salt: 8, children: [{table: cart_line}]}]"))
	carts := map[string]int{}
	for _, c := range m.cells(m.Scan("cart")) {
		if strings.Contains(c, " cart:id ") {
			carts[c[len("cart "):][:1]]++
		}
	}
	for bucket, n := range carts {
		if len(carts) != 8 || m.summary.Targets[0].Ranges != 8 || n < 850 || n > 1150 {
			t.Errorf("bucket %s of %d, in %d ranges, has %d carts", bucket, len(carts), m.summary.Targets[0].Ranges, n)
		}
	}
	m.expect(m.Get("cart", "77"), `{"id":77,"cart_line":[{"cart_id":77,"n":1},{"cart_id":77,"n":2},{"cart_id":77,"n":3}]}`)
}

func TestACrowdedParentGetsItsChildrenAsRows(t *testing.T) {
	for engine, numbers := range map[testenv.Engine]string{
		testenv.EnginePostgres: "generate_series(1, 220000) AS numbers (seq)",
		testenv.EngineMariaDB:  "seq_1_to_220000",
	} {
		t.Run(string(engine), func(t *testing.T) {
			db := engine.New(t)
			db.Exec(`
				CREATE TABLE thread (id INT PRIMARY KEY);
				CREATE TABLE post (thread_id INT, n INT, body VARCHAR(20), PRIMARY KEY (thread_id, n));
				INSERT INTO thread SELECT seq FROM ` + numbers + ` WHERE seq <= 5000;
				INSERT INTO post SELECT CASE WHEN seq <= 5000 THEN seq ELSE 42 END, seq, 'some words' FROM ` + numbers + `;
				ALTER TABLE post ADD FOREIGN KEY (thread_id) REFERENCES thread (id)`)
			m := migrate(t, db.URL, func(o *rowfold.MigrateOptions) { o.Sort, o.Memory = true, 4<<20 })
			if fold := m.summary.Tables[1].Fold; fold != plan.Rows {
				t.Errorf("post is folded as %s", fold)
			}
			if posts := m.records(m.Get("thread", "42"))[0].Children["post"]; len(posts) != 215_001 {
				t.Errorf("thread 42 has %d posts", len(posts))
			}
		})
	}
}

func TestVersionsNeedKeysThatAreNotNegative(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec(`
		CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (a INT REFERENCES a, n INT, PRIMARY KEY (a, n));
		INSERT INTO a VALUES (1); INSERT INTO b VALUES (1, -1)`)
	if fold := migrate(t, db.URL, withFold(plan.Versions)).summary.Tables[1].Fold; fold != plan.Columns {
		t.Errorf("b is folded as %s", fold)
	}
	_, err := rowfold.Migrate(t.Context(), options(t, db.URL, withPlan(t, "tables: [{name: a, children: [{table: b, fold: versions}]}]")))
	expectError(t, err, "b, row a = 1, n = -1", "fold: columns")
}

func TestARowPastALimitIsNamed(t *testing.T) {
	for script, want := range map[string]string{
		`CREATE TABLE t (id INT PRIMARY KEY, v BLOB); INSERT INTO t VALUES (1, X'00'), (7, zeroblob(64 * 1048576 + 1))`: "t, row id = 7: v takes 67108865 bytes",
		`CREATE TABLE t (id TEXT PRIMARY KEY); INSERT INTO t VALUES ('k' || hex(zeroblob(17000)))`:                      "takes 34001 bytes, and the limit is 32767",
	} {
		db := testenv.SQLite(t)
		db.Exec(script)
		o := options(t, db.URL)
		_, err := rowfold.Migrate(t.Context(), o)
		expectError(t, err, want)
		if left, _ := os.ReadDir(filepath.Dir(o.Target)); len(left) > 0 {
			t.Errorf("%v was left behind", left)
		}
	}
}

func TestALargeTableIsPrintedInSlicesAndInOrder(t *testing.T) {
	db := testenv.SQLite(t)
	db.Exec(`
		CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE a_line (a INT REFERENCES a, n INT, pad TEXT, PRIMARY KEY (a, n));
		WITH RECURSIVE n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 2999) INSERT INTO a SELECT i FROM n;
		INSERT INTO a_line SELECT x.id, y.id, hex(zeroblob(1000)) FROM a x, a y WHERE y.id < 4;
		DELETE FROM a WHERE id = 2999`)
	m := migrate(t, db.URL, withFold(plan.Rows))
	lines := m.json(m.Scan("a"))
	for i, line := range lines {
		if !strings.HasPrefix(line, fmt.Sprintf(`{"id":%d,`, i)) || strings.Count(line, fmt.Sprintf(`{"a":%d,`, i)) != 4 {
			t.Fatalf("line %d is %.80s", i, line)
		}
	}
	if flat := m.json(m.Unfold("a_line")); len(lines) != 2999 || len(flat) != 12_000 {
		t.Errorf("%d parents and %d children", len(lines), len(flat))
	}
}

func TestKeysThatTheServerOrdersOrTypesOtherwise(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		engine                testenv.Engine
		parent, child, values string
	}{
		{testenv.EngineMariaDB, "ENUM('z', 'a')", "ENUM('z', 'a')", "('z'), ('a')"},
		{testenv.EngineMariaDB, "UUID", "UUID", "('00000002-0000-1000-8000-000000000001'), ('00000001-0000-1000-8000-000000000002')"},
		{testenv.EnginePostgres, "int", "bigint", "(-1), (2147483647)"},
	} {
		db := c.engine.New(t)
		db.Exec("CREATE TABLE p (id " + c.parent + " PRIMARY KEY); INSERT INTO p VALUES " + c.values + ";" +
			"CREATE TABLE c (p " + c.child + ", n INT, PRIMARY KEY (p, n), FOREIGN KEY (p) REFERENCES p (id)); INSERT INTO c SELECT id, 1 FROM p")
		m := migrate(t, db.URL, tinyRanges, withPlan(t, "tables: [{name: p, children: [{table: c}]}]"))
		if rows := m.records(m.Scan("p")); len(rows) != 2 || len(rows[0].Children["c"]) != 1 || len(rows[1].Children["c"]) != 1 {
			t.Errorf("under keys of %s, the rows are %q", c.parent, m.json(m.Scan("p")))
		}
	}
}
