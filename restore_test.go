package rowfold_test

import (
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
)

func TestUnfoldIntoGivesEveryValueBack(t *testing.T) {
	t.Parallel()
	const related = `CREATE TABLE z (id int PRIMARY KEY, boss int, twice int GENERATED ALWAYS AS (id * 2) STORED, FOREIGN KEY (boss) REFERENCES z (id));
		CREATE TABLE a (z int NOT NULL, n int, PRIMARY KEY (z, n), FOREIGN KEY (z) REFERENCES z (id));`
	const relatedRows = `INSERT INTO z (id, boss) VALUES (2, NULL); INSERT INTO z (id, boss) VALUES (1, 2); INSERT INTO a VALUES (1, 1), (2, 1);`
	mysql := [2]string{
		"CREATE TABLE `v %s` (id int AUTO_INCREMENT PRIMARY KEY, s text, b blob, f float, bits bit(64), y year, d date, ts timestamp(6) NULL, j json, p point)",
		"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'; INSERT INTO `v %s` VALUES " +
			`(0, 'a\tb\n\r\0\\''); DROP TABLE z; -- 雪🙂', x'005c27ff', 16777215, 18446744073709551615, 0, '2023-02-31', '2021-11-07 05:30:00.000001', '{"a": 1}', point(1, 2)),
			(1, '', '', 0, 49, 2020, '0000-00-00', NULL, 'null', NULL), (2, '\\N', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (3, 'NULL', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
	}
	for engine, scripts := range map[testenv.Engine][2]string{
		testenv.EngineMariaDB: mysql, testenv.EngineMySQL: mysql,
		testenv.EnginePostgres: {
			`CREATE TABLE "v %s" (id serial PRIMARY KEY, s text, b bytea, n numeric, ok bool, ts timestamptz, a int[])`,
			`INSERT INTO "v %s" VALUES (1, E'a\tb\n\\.\n''); --', '\x005c', 'NaN', true, '0200-05-01 00:00:00 BC', '{1,NULL}'),
			(2, '', '', 1.50, false, 'infinity', '{}'), (3, '\N', NULL, NULL, NULL, '2021-11-07 05:30:00+03', NULL)`,
		},
		testenv.EngineSQLite: {
			`CREATE TABLE "v %s" (id integer PRIMARY KEY, s text, b blob, anything)`,
			`INSERT INTO "v %s" VALUES (1, '', x'', 1), (2, 'a''b', x'00', 1.0), (3, NULL, NULL, ''), (4, '007', NULL, x'ff')`,
		},
	} {
		from, to := engine.New(t), engine.New(t)
		from.Exec(related + scripts[0] + ";" + relatedRows + scripts[1])
		to.Exec(related + scripts[0])
		m := migrate(t, from.URL)
		if _, err := m.UnfoldInto(t.Context(), to.URL); err != nil {
			t.Fatal(engine, err)
		}
		sameLines(t, m.differences(to.URL), nil)

		// A second run meets the first one's keys in the last table, and leaves nothing in the first.
		to.Exec("DELETE FROM a; UPDATE z SET boss = NULL; DELETE FROM z")
		_, err := m.UnfoldInto(t.Context(), to.URL, "z", "v %s")
		expectError(t, err, "table v %s", "No table was changed")
		var left int
		if err := to.DB.QueryRowContext(t.Context(), "SELECT count(*) FROM z").Scan(&left); err != nil || left > 0 {
			t.Errorf("%v: %d rows are left, %v", engine, left, err)
		}
		if engine == testenv.EnginePostgres {
			to.Exec(`INSERT INTO "v %s" DEFAULT VALUES`)
		}
	}
}
