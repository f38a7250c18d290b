package hbase

import (
	"strings"
	"testing"

	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

func TestPositionalScanTakesOneRequest(t *testing.T) {
	t.Parallel()
	cells, s := rows(strings.Repeat("v", 10_000)), fresh(t, Options{})
	check(t, content{"long": cells}.load(t.Context(), s, false))
	r, err := s.Open(t.Context())
	check(t, err)
	for positional, want := range map[bool]int64{false: 2, true: 1} {
		before := s.client.Requests()["Scan"]
		scan := rpc.Scan{Table: s.Tables(r.Manifest())["long"], Family: "f", AllVersions: true, Positional: positional}
		wantCells(t, s.client.Scan(t.Context(), scan), cells)
		if got := s.client.Requests()["Scan"] - before; got != want {
			t.Errorf("positional %v: %d requests, want %d", positional, got, want)
		}
	}
}
