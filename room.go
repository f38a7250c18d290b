package rowfold

import (
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowfold/rowfold/internal/machine"
	"github.com/rowfold/rowfold/schema"
)

// checkRoom looks whether a folder has room for the rows of some tables. How well they compress is not
// known yet, and the server's figure may count dead rows, so it refuses only what is hopeless.
func (r Resources) checkRoom(dir, advice string, tables []*schema.Table) error {
	const bestRatio, leastRowBytes = 50, 2
	var likely, least int64
	for _, t := range tables {
		likely, least = likely+t.Bytes, least+min(t.Bytes/bestRatio, t.Rows*leastRowBytes)
	}
	free := machine.FreeDisk(dir)
	if free >= likely {
		return nil
	}
	lack := fmt.Sprintf("%s has %s free, and the rows that go there take about %s in the source; %s",
		dir, humanize.Bytes(uint64(free)), humanize.Bytes(uint64(likely)), advice)
	if free < least {
		return fmt.Errorf("not enough disk: %s", lack)
	}
	r.warn("the disk may fill up: " + lack)
	return nil
}

// checkStagingRoom is checkRoom for where a migration writes its files, if that is on this machine.
func (m *migration) checkStagingRoom(tables []*schema.Table) error {
	if m.Load == LoadPuts {
		return m.checkRoom(os.TempDir(), "set TMPDIR to a folder with more room", tables)
	}
	dir := strings.TrimPrefix(m.Target, "file://")
	if !isEmbedded(dir) || strings.Contains(dir, "://") {
		return nil
	}
	return m.checkRoom(dir, "make room, or choose another target", tables)
}
