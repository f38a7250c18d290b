package main

import (
	"syscall"
	"testing"

	"github.com/rowfold/rowfold/internal/testenv"
)

func TestLargeValuesStayWithinMemory(t *testing.T) {
	s, source := newShell(t), pages(t, "700")
	for _, path := range []string{"", "--sort"} {
		cmd, stdout, stderr := s.command(`exec rowfold migrate '` + source + `' pages.rowfold --replace -m 2 --memory 256MiB ` + path)
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v: %s%s", err, stdout, stderr)
		}
		if usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage); usage.Maxrss>>10 > 256 {
			t.Errorf("migrate %s took %d MiB", path, usage.Maxrss>>10)
		}
		s.run(0, `rowfold get pages.rowfold page 0 | wc -c`, "20971539")
	}
}

func TestManyWorkersStayWithinMemory(t *testing.T) {
	s, db := newShell(t), testenv.Postgres(t)
	db.Exec(`CREATE TABLE page (id int PRIMARY KEY, html text);
		INSERT INTO page SELECT g, repeat(md5(g::text), 262144) FROM generate_series(1, 24) g`)
	for _, path := range []string{"", "--sort"} {
		cmd, stdout, stderr := s.command(`exec rowfold migrate '` + db.URL + `' pages.rowfold --replace -m 64 --memory 128MiB ` + path)
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v: %s%s", err, stdout, stderr)
		}
		if usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage); usage.Maxrss>>10 > 128 {
			t.Errorf("migrate %s took %d MiB", path, usage.Maxrss>>10)
		}
	}
}
