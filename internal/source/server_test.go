package source_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/source/wire"
	"github.com/rowfold/rowfold/internal/testenv"
)

func TestLongQueryIsNoStallAndEndsWhenCancelled(t *testing.T) {
	on(t, servers, func(t *testing.T, d *testenv.Database) {
		d.Exec("CREATE TABLE k (n INT PRIMARY KEY); INSERT INTO k SELECT n FROM " + numbers(2000))
		s := open(t, d.URL)
		c := s.Session.(source.Conn)
		sleep, running := "SELECT sleep(1)", "SELECT count(*) FROM information_schema.processlist WHERE db = '%s' AND info LIKE 'SELECT max%%'"
		if d.Engine == testenv.EnginePostgres {
			sleep, running = "SELECT pg_sleep(1)", "SELECT count(*) FROM pg_stat_activity WHERE datname = '%s' AND state = 'active' AND query LIKE 'SELECT max%%'"
		}
		must(t, source.Exec(wire.WithStallTimeout(t.Context(), 400*time.Millisecond), c, sleep))

		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := source.Exec(ctx, c, "SELECT max(a.n + b.n + c.n) FROM k a, k b, k c WHERE c.n < 100"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("the query ended with %v", err)
		}
		for n, deadline := 1, time.Now().Add(3*time.Second); n > 0; time.Sleep(10 * time.Millisecond) {
			must(t, d.DB.QueryRowContext(t.Context(), fmt.Sprintf(running, d.Name)).Scan(&n))
			if n > 0 && time.Now().After(deadline) {
				t.Fatal("the query is still running")
			}
		}
	})
}
