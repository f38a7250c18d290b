package main

import (
	"syscall"
	"testing"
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
