package sqoop_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rowfold/rowfold/internal/testenv"
)

func TestTiesWithoutAKey(t *testing.T) {
	t.Parallel()
	db, dir := testenv.Postgres(t), t.TempDir()+"/out"
	db.Exec("CREATE TABLE t (n int, s text); INSERT INTO t VALUES (1, 'a')")
	line := "import " + account(t, db) + " -e `SELECT * FROM t WHERE $CONDITIONS` -m 1 --incremental append --check-column n --target-dir " + dir
	succeeds(t, line)
	line += " --last-value 1"
	db.Exec("INSERT INTO t VALUES (1, 'b')")
	succeeds(t, line)
	holds(t, dir, "1,a 1,b")
	db.Exec("UPDATE t SET s = 'c' WHERE s = 'a'")
	succeeds(t, line)
	holds(t, dir, "1,a 1,b")
	db.Exec("INSERT INTO t VALUES (1, 'd')")
	stops(t, line, "1 more rows at the last value of n")
	succeeds(t, line+" --allow-loss")
	holds(t, dir, "1,a 1,b 1,c 1,d")
}

func TestTimeOfTheQueryRepeatsNoRow(t *testing.T) {
	t.Setenv("ROWFOLD_JOBS", t.TempDir())
	db := testenv.Postgres(t)
	db.Exec("CREATE TABLE t (changed timestamp); INSERT INTO t VALUES ('2025-04-01')")
	for _, mode := range []string{"append", "lastmodified"} {
		succeeds(t, "job -D sqoop.metastore.client.record.password=true --create "+mode+" -- import "+account(t, db)+
			" -e `SELECT *, now() FROM t WHERE $CONDITIONS` -m 1 --check-column changed --append --incremental "+mode+" --target-dir "+t.TempDir()+"/out")
		for _, want := range []string{"Retrieved 1 records", "Retrieved 0 records", "Retrieved 0 records"} {
			if log := succeeds(t, "job --exec "+mode); !strings.Contains(log, want) {
				t.Errorf("%s should say %q: %s", mode, want, log)
			}
		}
	}
}

func TestAppendWaitsForWriters(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, db *testenv.Database) {
		t.Parallel()
		db.Exec("CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS SELECT * FROM t")
		late, err := db.DB.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = late.ExecContext(t.Context(), "INSERT INTO t VALUES (10)")
		must(t, err)
		db.Exec("INSERT INTO t VALUES (11)")
		dir, table := t.TempDir(), "v"
		line := "import -m 1 --incremental append --check-column id --target-dir " + dir
		if db.Engine != testenv.EnginePostgres {
			table = "t"
			stops(t, line+"/locks --table t --connect "+db.Account("SELECT, LOCK TABLES ON *").URL, "a transaction is writing to t")
			if log := succeeds(t, line+"/reads --table t --connect "+db.Account("SELECT ON *").URL); !strings.Contains(log, "may be missed") {
				t.Errorf("there is no warning: %s", log)
			}
		}
		committed := make(chan error)
		time.AfterFunc(3*time.Second, func() { committed <- late.Commit() }) // when the tries for MySQL's lock are over
		succeeds(t, line+"/out --table "+table+" "+account(t, db))
		must(t, <-committed)
		holds(t, dir+"/out", "10 11")
	})
}
