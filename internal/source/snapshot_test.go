package source_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/testenv"
)

const counters = "CREATE TABLE a (n INT); CREATE TABLE b (n INT); INSERT INTO a VALUES (0); INSERT INTO b VALUES (0);"

// counts returns what each session sees in the tables a and b, without repeats.
func (s *subject) counts() (seen []string) {
	for _, s.Session = range s.Sessions() {
		seen = slices.Concat(seen, s.all("a"), s.all("b"))
	}
	return slices.Compact(seen)
}

// transact runs a statement in a transaction that stays open.
func transact(t *testing.T, d *testenv.Database, statement string) *sql.Tx {
	tx, err := d.DB.BeginTx(t.Context(), nil)
	must(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	_, err = tx.ExecContext(t.Context(), statement)
	must(t, err)
	return tx
}

func TestSessionsShareOneState(t *testing.T) {
	check := func(t *testing.T, d *testenv.Database) {
		d.Exec(counters)
		s := catalogue(t, d.URL)
		ctx, stop := context.WithCancel(t.Context())
		var writer errgroup.Group
		writer.Go(func() error {
			for ; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
				if _, err := d.DB.ExecContext(t.Context(), "BEGIN; UPDATE a SET n = n + 1; UPDATE b SET n = n + 1; COMMIT"); err != nil {
					return err
				}
			}
			return nil
		})
		states, most := map[string]bool{}, 0
		for len(states) < 10 && !t.Failed() {
			seen := s.begin(3).counts()
			if len(seen) != 1 {
				t.Errorf("the sessions see %v", seen)
			}
			states[seen[0]], most = true, max(most, len(s.Sessions()))
			must(t, s.Release(ctx))
			time.Sleep(5 * time.Millisecond)
		}
		stop()
		must(t, writer.Wait())
		same(t, "most sessions", most, 3)
	}
	t.Run("sqlite with a write-ahead log", func(t *testing.T) {
		d := testenv.SQLite(t)
		d.Exec("PRAGMA journal_mode = WAL")
		check(t, d)
	})
	on(t, testenv.Engines, check)
}

func TestSnapshotHoldsUpNoWriter(t *testing.T) {
	on(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		if d.Engine == testenv.EngineSQLite {
			d.Exec("PRAGMA journal_mode = WAL")
		}
		d.Exec(counters)
		s := catalogue(t, d.URL).begin(2)
		d.Exec("UPDATE a SET n = 1; DELETE FROM b")
		same(t, "state", s.counts(), "[0]")
	})
}

func TestAlteredTableIsRefused(t *testing.T) {
	on(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.Exec(counters)
		s := catalogue(t, d.URL)
		d.Exec("ALTER TABLE b ADD COLUMN added INT")
		_, err := s.db.Snapshot(t.Context(), s.Schema, 2)
		fails(t, err, "table b", "run the command again")
	})
}

func TestSQLiteValueOfANewClassIsRefused(t *testing.T) {
	d := testenv.SQLite(t)
	d.Exec(counters)
	s := catalogue(t, d.URL)
	d.Exec("INSERT INTO a VALUES (1)")
	must(t, s.begin(2).Release(t.Context()))
	d.Exec("INSERT INTO a VALUES ('one')")
	_, err := s.db.Snapshot(t.Context(), s.Schema, 2)
	fails(t, err, "table a")
}

// TRUNCATE would empty a table for older snapshots too. It has to wait, and no session waits behind it.
func TestTruncateWaitsForTheSnapshot(t *testing.T) {
	on(t, servers, func(t *testing.T, d *testenv.Database) {
		d.Exec(counters)
		s := catalogue(t, d.URL).begin(3)
		done := make(chan error, 1)
		go func() {
			_, err := d.DB.ExecContext(t.Context(), "TRUNCATE TABLE b")
			done <- err
		}()
		select {
		case err := <-done:
			t.Fatalf("TRUNCATE did not wait: %v", err)
		case <-time.After(300 * time.Millisecond):
		}
		same(t, "rows", s.all("b"), "[0]")
		same(t, "state", s.counts(), "[0]")
		must(t, s.Release(t.Context()))
		must(t, <-done)
	})
}

func TestMySQLGivesUpTheLock(t *testing.T) {
	on(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.Exec(counters)
		s := catalogue(t, d.URL)
		slow := transact(t, d, "UPDATE b SET n = 1")
		ctx, stop := context.WithCancel(t.Context())
		var writer errgroup.Group
		writer.Go(func() (err error) { // it fails if it has to wait for a lock too long
			for ; ctx.Err() == nil && err == nil; time.Sleep(10 * time.Millisecond) {
				_, err = d.DB.ExecContext(t.Context(), "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1; UPDATE a SET n = 0")
			}
			return err
		})
		s.begin(3)
		stop()
		must(t, writer.Wait())
		must(t, slow.Commit())
		same(t, "sessions and state", []any{len(s.Sessions()), s.counts()}, "[1 [0]]")
		same(t, "notes", s.Notes(), "[reading on one connection: writers kept the tables busy, and several need a brief lock to see the same state]")
	})
}

func TestAccountWithSelectAlone(t *testing.T) {
	on(t, servers, func(t *testing.T, d *testenv.Database) {
		d.Exec(shop)
		grant, want := "SELECT ON *", "1 [reading on one connection: the account lacks the LOCK TABLES right"
		if d.Engine == testenv.EnginePostgres {
			grant, want = "SELECT ON ALL TABLES IN SCHEMA public", "3 []"
		}
		s := catalogue(t, d.Account(grant).URL).begin(3)
		same(t, "keys", []any{s.Table("sale").Key, s.Table("sale").ForeignKeys}, "[[firm_id id] [{[firm_id] firm [id] false false}]]")
		if got := fmt.Sprint(len(s.Sessions()), s.Notes()); !strings.HasPrefix(got, want) {
			t.Errorf("sessions and notes: %s", got)
		}
		must(t, s.Release(t.Context()))
	})
}

func TestConnectionLimitGivesFewerSessions(t *testing.T) {
	on(t, servers, func(t *testing.T, d *testenv.Database) {
		d.Exec(counters)
		grant, limit := "SELECT, LOCK TABLES ON *", " WITH MAX_USER_CONNECTIONS 3"
		if d.Engine == testenv.EnginePostgres {
			grant, limit = "SELECT ON a, b", " CONNECTION LIMIT 3"
		}
		account := d.Account(grant)
		d.Exec("ALTER USER " + account.User + limit)
		s := catalogue(t, account.URL).begin(8)
		same(t, "sessions, notes and state", []any{len(s.Sessions()), len(s.Notes()), s.counts()}, "[2 1 [0]]")
	})
}

func TestTableOutsideTransactionsIsWatched(t *testing.T) {
	on(t, mysqls, func(t *testing.T, d *testenv.Database) {
		engines := []string{"MyISAM", "MEMORY"}
		if d.Engine == testenv.EngineMariaDB {
			engines = append(engines, "Aria")
		}
		d.Exec(counters)
		for _, engine := range engines {
			d.Exec("ALTER TABLE b ENGINE = " + engine)
			s := catalogue(t, d.URL).begin(2)
			d.Exec("UPDATE a SET n = n + 1")
			must(t, s.Release(t.Context()))
			s.begin(2)
			d.Exec("UPDATE b SET n = n + 1")
			fails(t, s.Release(t.Context()), "table b changed while it was read")
		}
	})
}

func TestPostgresDefaultsDoNotCount(t *testing.T) {
	t.Parallel()
	d := testenv.Postgres(t)
	d.Exec(counters)
	account := d.Account("SELECT ON a, b")
	for _, setting := range []string{
		"statement_timeout = 500", "idle_in_transaction_session_timeout = 500", "idle_session_timeout = 500",
		"default_transaction_isolation = 'read committed'", "quote_all_identifiers = on",
	} {
		d.Exec("ALTER USER " + account.User + " SET " + setting)
	}
	s := catalogue(t, account.URL).begin(2)
	d.Exec("UPDATE a SET n = 1")
	s.ask("SELECT pg_sleep(0.7)")
	same(t, "state", s.counts(), "[0]")
	_, err := s.db.Catalogue(t.Context(), nil)
	must(t, err)
}

// init_connect gives one account the defaults of an unfriendly server.
func TestMySQLDefaultsDoNotCount(t *testing.T) {
	on(t, mysqls, func(t *testing.T, d *testenv.Database) {
		odd := map[string]string{
			"sql_select_limit": "1", "max_join_size": "1", "wait_timeout": "1", "net_write_timeout": "1", "time_zone": "'+08:00'",
			"sql_mode": "'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'", "character_set_results": "'latin1'",
			"transaction_isolation": "'READ-COMMITTED'", "max_execution_time": "500",
		}
		if d.Engine == testenv.EngineMariaDB {
			odd["tx_isolation"], odd["max_statement_time"], odd["idle_readonly_transaction_timeout"] = odd["transaction_isolation"], "0.5", "1"
			delete(odd, "transaction_isolation")
			delete(odd, "max_execution_time")
		}
		account := d.Account("SELECT, LOCK TABLES ON *")
		var settings []string
		for name, value := range odd {
			value = fmt.Sprintf("IF(user() LIKE '%s@%%', %s, @@%s)", account.User, value, name)
			if odd[name] == "1" || odd[name] == "500" {
				value = "CAST(" + value + " AS UNSIGNED)"
			}
			settings = append(settings, name+" = "+value)
		}
		d.Exec(counters + "CREATE TABLE t (c CHAR(3), at TIMESTAMP NULL); SET time_zone = '+00:00';" +
			"INSERT INTO t VALUES ('雪', '2021-11-07 05:30'), ('b', NULL); SET GLOBAL init_connect = " + source.Quote("'", "SET "+strings.Join(settings, ", ")))
		defer d.Exec("SET GLOBAL init_connect = ''")

		s := catalogue(t, account.URL).begin(2)
		d.Exec("UPDATE a SET n = 1")
		same(t, "a long statement", s.ask("SELECT sleep(1.3), @@net_write_timeout > 86400"), "[[0 1]]")
		same(t, "state", s.counts(), "[0]")
		same(t, "rows", s.all("t"), "[b|∅ 雪|2021-11-07 05:30:00]")
	})
}

func TestLostConnectionIsNotTheEndOfTheRows(t *testing.T) {
	on(t, servers, func(t *testing.T, d *testenv.Database) {
		d.Exec("CREATE TABLE k (pad TEXT); INSERT INTO k SELECT repeat('z', 10000) FROM " + numbers(100))
		s := open(t, d.URL)
		id, kill := "connection_id()", "KILL %s"
		if d.Engine == testenv.EnginePostgres {
			id, kill = "pg_backend_pid()", "SELECT pg_terminate_backend(%s)"
		}
		kill = fmt.Sprintf(kill, s.ask("SELECT " + id)[0][0])
		r, err := s.Session.(source.Conn).Query(t.Context(), "SELECT a.pad FROM k a, k b", nil)
		must(t, err)
		d.Exec(kill)
		if err := row.Drain(r, new(row.Batch), func(*row.Batch) error { return nil }); !errors.Is(err, source.ErrInterrupted) || errors.Is(err, io.EOF) {
			t.Errorf("the read ended with %v", err)
		}
	})
}
