package rowfold

import (
	"fmt"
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

// checkTargetRoom is checkRoom for an embedded store on this machine. It passes any other target.
func (r Resources) checkTargetRoom(target string, tables []*schema.Table) error {
	dir := strings.TrimPrefix(target, "file://")
	if !isEmbedded(dir) || strings.Contains(dir, "://") {
		return nil
	}
	return r.checkRoom(dir, "make room, or choose another target", tables)
}
