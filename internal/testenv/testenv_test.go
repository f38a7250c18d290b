package testenv

import (
	"database/sql"
	"strings"
	"testing"
)

func count(t *testing.T, d *Database, table string) (n int) {
	t.Helper()
	check(t, d.DB.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM "+table).Scan(&n))
	return n
}

func TestDatabasesAreSeparate(t *testing.T) {
	for _, e := range Engines {
		t.Run(string(e), func(t *testing.T) {
			a, b := e.New(t), e.New(t)
			a.Exec("CREATE TABLE n (i INT); INSERT INTO n VALUES (1), (2)")
			b.Exec("CREATE TABLE n (i INT)")
			if inA, inB := count(t, a, "n"), count(t, b, "n"); inA != 2 || inB != 0 {
				t.Errorf("the tables have %d and %d rows, want 2 and 0", inA, inB)
			}
		})
	}
}

func TestAccountHasOnlyItsGrants(t *testing.T) {
	for _, e := range []Engine{EngineMariaDB, EngineMySQL, EnginePostgres} {
		t.Run(string(e), func(t *testing.T) {
			d := e.New(t)
			d.Exec("CREATE TABLE shown (i INT); CREATE TABLE hidden (i INT)")
			limited, err := sql.Open(e.driver(t, d.Account("SELECT ON shown").URL))
			check(t, err)
			defer limited.Close()
			_, err = limited.ExecContext(t.Context(), "SELECT * FROM shown")
			check(t, err)
			if _, err := limited.ExecContext(t.Context(), "SELECT * FROM hidden"); err == nil {
				t.Error("the account read a table that it was not granted")
			}
		})
	}
}

func TestSamples(t *testing.T) {
	want := map[string]struct {
		table string
		rows  int
	}{"sakila": {"rental", 16044}, "pagila": {"rental", 16044}, "chinook": {"Track", 3503}, "ruoyi": {"sys_dept", 10}}
	for e, names := range samples {
		for name := range names {
			t.Run(string(e)+"/"+name, func(t *testing.T) {
				if got := count(t, Sample(t, e, name), want[name].table); got != want[name].rows {
					t.Errorf("%d rows, want %v", got, want[name])
				}
			})
		}
	}
}

func TestJavaSeesTheClustersFolder(t *testing.T) {
	_, path, _ := strings.Cut(HDFS(t), "/test/")
	if got := HBase(t).Java("org.apache.hadoop.fs.FsShell", "-stat", "%F", "/test/"+path); got != "directory\n" {
		t.Errorf("got %q, want a directory", got)
	}
}
