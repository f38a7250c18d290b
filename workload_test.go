package rowfold_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowfold/rowfold"
	"github.com/rowfold/rowfold/internal/decompress"
	"github.com/rowfold/rowfold/internal/testenv"
	"github.com/rowfold/rowfold/workload"
)

func readWorkload(t *testing.T, o rowfold.WorkloadOptions) *workload.Workload {
	t.Helper()
	w, err := rowfold.ReadWorkload(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestWorkloadCountsExecutionsOnce(t *testing.T) {
	w := readWorkload(t, rowfold.WorkloadOptions{Logs: []string{rowfold.StdinLog}, Stdin: strings.NewReader(
		`2025-05-06 10:00:00.001 UTC [71] app@shop LOG:  duration: 0.100 ms  parse q:7: SELECT 1 FROM cart WHERE id = $1
2025-05-06 10:00:00.002 UTC [71] app@shop LOG:  duration: 0.100 ms  bind q:7: SELECT 1 FROM cart WHERE id = $1
2025-05-06 10:00:00.003 UTC [71] app@shop LOG:  duration: 0.900 ms  execute q:7: SELECT 1 FROM cart WHERE id = $1
2025-05-06 10:00:00.003 UTC [71] app@shop DETAIL:  parameters: $1 = '5'
2025-05-06 10:00:00.500 UTC [12] LOG:  checkpoint starting: time
2025-05-06 10:00:01.000 UTC [72] app@shop LOG:  duration: 2.000 ms  statement: SELECT n FROM cart c -- buyer's cart
	JOIN cart_line l ON l.cart_id = c.id
`)})
	if w.Statements != 2 || len(w.Patterns) != 2 || w.Patterns[0].Uses[0].Equal[0].Column != "id" || len(w.Patterns[1].Joins) != 1 ||
		!slices.Equal(w.Correlation, []workload.Pair{{A: "cart", B: "cart_line", Count: 1}}) {
		t.Errorf("got %+v", w)
	}
}

func TestWorkloadErrors(t *testing.T) {
	for _, c := range []struct{ log, text, want string }{
		{"-", "", "no statement"},
		{"-", "2025-05-06 10:00:00.500 UTC [12] LOG:  checkpoint starting: time\n", "log_min_duration_statement"},
		{"-", "id,name\n1,secret\n", "not a MySQL general or slow log"},
		{"-", "\x1f\x8b\x08\x00", "gzip"},
		{"server", "", "needs a source"},
		{t.TempDir(), "", "is a folder"},
		{"mysql://app:secret@127.0.0.1/shop", "", "is not a log"},
	} {
		_, err := rowfold.ReadWorkload(t.Context(), rowfold.WorkloadOptions{Logs: []string{c.log}, Stdin: strings.NewReader(c.text)})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s %q: got %v, want %q", c.log, c.text, err, c.want)
		}
	}
}

func TestWorkloadStopsWaitingWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	silent, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() {
		_, _ = io.WriteString(w, "select 1;")
		cancel()
	}()
	if _, err := rowfold.ReadWorkload(ctx, rowfold.WorkloadOptions{Logs: []string{"-"}, Stdin: silent}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWorkloadOfPublicLogsAgreesWithALineCount(t *testing.T) {
	executions := regexp.MustCompile(`(?m)^# Query_time:|\d Query\t|(LOG:  |LOG,00000,"|"message":"|\d ms  )(statement:|execute )`)
	commands := regexp.MustCompile(`(?m)^# Query_time:.*\n((#|use |SET timestamp).*\n)*?# administrator command`)
	folder := filepath.Join(testenv.SharedData(t), "logs")
	logs, _ := filepath.Glob(folder + "/*/*/*")
	deeper, _ := filepath.Glob(folder + "/*/*/*/*")
	if len(logs) < 50 {
		t.Fatalf("%s has %d logs", folder, len(logs))
	}
	for _, log := range append(logs, deeper...) {
		if info, err := os.Stat(log); err != nil || info.IsDir() || strings.Contains(log, "LICENSE") {
			continue
		}
		f, err := os.Open(log)
		if err != nil {
			t.Fatal(err)
		}
		r, err := decompress.NewReader(f)
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(r)
		if err := errors.Join(err, r.Close(), f.Close()); err != nil {
			t.Fatal(err)
		}
		want := int64(len(executions.FindAll(text, -1)) - len(commands.FindAll(text, -1)))
		w, err := rowfold.ReadWorkload(t.Context(), rowfold.WorkloadOptions{Logs: []string{log}})
		if (err != nil) != (want == 0) {
			t.Errorf("%s has %d statements, and gives the error %v", log, want, err)
		} else if err == nil && w.Statements != want {
			t.Errorf("%s: got %d statements, want %d", log, w.Statements, want)
		}
	}
}

func TestWorkloadIsTheSameInEveryForm(t *testing.T) {
	t.Chdir(filepath.Join(testenv.SharedData(t), "logs"))
	for statements, logs := range map[int64][]string{
		1385: {"stderr.log.gz", "csvlog.csv.gz", "jsonlog.json.gz", "syslog.log.gz"},
		504:  {"comprehensive/stderr.log", "comprehensive/csvlog.csv.gz", "comprehensive/jsonlog.json.gz"},
	} {
		var first *workload.Workload
		for _, log := range logs {
			w := readWorkload(t, rowfold.WorkloadOptions{Logs: []string{"postgres/quellog/" + log}})
			if first == nil {
				first = w
			}
			if w.Statements != statements || w.Unparsed != 0 || len(w.Correlation) == 0 || !reflect.DeepEqual(w, first) {
				t.Errorf("%s: %d statements, %d unparsed, %v", log, w.Statements, w.Unparsed, w.Correlation)
			}
		}
	}
}

func TestWorkloadExpandsTheViewsOfEachEngine(t *testing.T) {
	for _, e := range testenv.Engines {
		name := "sakila"
		if e == testenv.EnginePostgres {
			name = "pagila"
		}
		w := readWorkload(t, rowfold.WorkloadOptions{
			Logs: []string{"-"}, Source: testenv.Sample(t, e, name).URL,
			Stdin: strings.NewReader(`select * from customer_list where id = 1; select * from film_list; select * from staff_list;
				select * from sales_by_store; select * from sales_by_film_category`),
		})
		if len(w.Patterns) != 5 || slices.ContainsFunc(w.Patterns, func(p workload.Pattern) bool { return len(p.Joins) < 3 }) {
			t.Fatalf("%s: got %+v", e, w)
		}
		if use := w.Patterns[0].Uses[0]; use.Table != "customer" || len(use.Equal) != 1 || use.Equal[0].Column != "customer_id" {
			t.Errorf("%s: got %+v", e, use)
		}
	}
}

func TestWorkloadFromTheServersStatistics(t *testing.T) {
	for _, e := range []testenv.Engine{testenv.EngineMariaDB, testenv.EngineMySQL, testenv.EnginePostgres} {
		t.Run(string(e), func(t *testing.T) {
			db := e.New(t)
			db.Exec("CREATE TABLE cart (id int PRIMARY KEY, owner varchar(9)); CREATE TABLE line (cart_id int, qty int)")
			o := rowfold.WorkloadOptions{Logs: []string{rowfold.ServerLog}, Source: db.URL}
			if e == testenv.EnginePostgres {
				if _, err := rowfold.ReadWorkload(t.Context(), o); err == nil || !strings.Contains(err.Error(), "CREATE EXTENSION") {
					t.Errorf("without the extension: got %v", err)
				}
				db.Exec("CREATE EXTENSION pg_stat_statements")
			} else { // other tests may have filled the table of digests, so this one does, and empties it
				for i := range 10_001 {
					db.Exec(fmt.Sprintf("SELECT 1 AS a%d", i))
				}
				if notes := readWorkload(t, o).Notes; !strings.Contains(strings.Join(notes, " "), "digests is full") {
					t.Errorf("with a full table, the notes are %q", notes)
				}
				db.Exec("TRUNCATE performance_schema.events_statements_summary_by_digest")
				db.Exec("SELECT 1 FROM line WHERE qty > _utf8mb4 X'31' OR qty > _utf8mb4'1'")
			}
			prepared, err := db.DB.PrepareContext(t.Context(), "DELETE FROM line WHERE qty = "+map[bool]string{false: "?", true: "$1"}[e == testenv.EnginePostgres])
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = prepared.Close() }()
			for _, id := range []string{"1", "2", "3"} {
				if _, err := prepared.ExecContext(t.Context(), id); err != nil {
					t.Fatal(err)
				}
				db.Exec("INSERT INTO cart (id, owner) VALUES (" + id + ", 'secret')")
				db.Exec("SELECT count(*), sum(qty) FROM cart c JOIN line ON cart_id = c.id WHERE c.id IN (7, " + id + ") AND owner IS NOT NULL LIMIT 1")
			}
			w := readWorkload(t, o)
			if e != testenv.EnginePostgres { // the statement with character sets ran once
				w.Patterns = slices.DeleteFunc(w.Patterns, func(p workload.Pattern) bool { return p.Count == 1 })
			}
			// What other tests run outside any database is counted too, and need not parse.
			ours := func(f workload.Failure) bool {
				return strings.Contains(f.Text, "cart") || strings.Contains(f.Text, "qty")
			}
			wrong := func(p workload.Pattern) bool { return p.Count != 3 || len(p.Uses[0].Equal) == 0 }
			if !slices.Equal(w.Correlation, []workload.Pair{{A: "cart", B: "line", Count: 3}}) || slices.ContainsFunc(w.Failures, ours) ||
				len(w.Patterns) != 3 || slices.ContainsFunc(w.Patterns, wrong) {
				t.Errorf("got %+v", w)
			}
			o.Source = db.Account(map[bool]string{false: "SELECT ON *", true: "SELECT ON ALL TABLES IN SCHEMA public"}[e == testenv.EnginePostgres]).URL
			if _, err := rowfold.ReadWorkload(t.Context(), o); err == nil || !strings.Contains(err.Error(), "; grant ") {
				t.Errorf("without the right: got %v", err)
			}
		})
	}
}
