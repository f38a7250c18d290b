package fold

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/plan"
)

// Changes returns the changes to cells that turn one entry into another at the same place. Either may be
// nil. No cell is both deleted and put.
func Changes(from, to *Entry) ([]store.Change, error) {
	e := cmp.Or(to, from)
	m := e.Member
	timestamp := int64(store.Timestamp)
	if m.Fold == plan.Versions {
		var err error
		if timestamp, err = e.version(); err != nil {
			return nil, err
		}
	}
	if to != nil {
		if err := to.checkSizes(to.Values.Values()); err != nil {
			return nil, err
		}
	}
	before, after := cellValues(m, from), cellValues(m, to)
	var changes []store.Change
	for i, value := range after {
		if bytes.Equal(value, before[i]) && (value == nil) == (before[i] == nil) {
			continue
		}
		qualifier := e.appendPrefix(nil)
		if i < len(m.cells) {
			qualifier = append(qualifier, m.cells[i]...)
		}
		changes = append(changes, store.Change{
			Cell:   cell.Cell{Row: e.Row, Qualifier: qualifier, Timestamp: timestamp, Value: value},
			Delete: value == nil, Version: m.Fold == plan.Versions,
		})
	}
	return changes, nil
}

// cellValues returns what an entry stores in the cell of each column, and last in that which marks a
// row of NULLs. It is nil where there is no cell.
func cellValues(m *Member, e *Entry) [][]byte {
	stored := make([][]byte, len(m.Columns)+1)
	if e == nil {
		return stored
	}
	values := stored[:len(m.Columns)]
	e.Values.Split(values)
	if m.Fold == plan.Versions {
		for i := range values {
			values[i] = versionValue(values[i])
		}
	} else if allNull(values) {
		stored[len(values)] = []byte{}
	}
	return stored
}

// Fingerprint changes with anything but the entries that decides a table's cells.
func (t *Table) Fingerprint() string {
	var text []byte
	for _, m := range t.Members {
		text = fmt.Appendf(text, "%q %q %q %q %q\n", m.Source.Name, m.Family.Name, m.Fold, m.tag, m.cells)
	}
	return strconv.FormatUint(xxh3.Hash(text), 16)
}
