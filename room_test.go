package rowfold

import (
	"testing"

	"github.com/rowfold/rowfold/internal/machine"
	"github.com/rowfold/rowfold/schema"
)

func TestOnlyAHopelessJobIsRefusedForItsSize(t *testing.T) {
	dir := t.TempDir()
	free := machine.FreeDisk(dir)
	for _, c := range []struct {
		rows, bytes     int64
		warned, refused bool
	}{{1000, free / 2, false, false}, {free / 10, free * 3, true, false}, {1000, free * 100, true, false}, {free, free * 100, false, true}} {
		warned := false
		err := Resources{Warn: func(string) { warned = true }}.checkRoom(dir, "make room", []*schema.Table{{Rows: c.rows, Bytes: c.bytes}})
		if warned != c.warned || (err != nil) != c.refused {
			t.Errorf("%+v: warned is %v, and the error %v", c, warned, err)
		}
	}
}
