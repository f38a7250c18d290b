package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fold"
)

// Kind says how the target differs from the source.
type Kind string

// The kinds of difference.
const (
	Changed Kind = "changed"
	Missing Kind = "missing" // in the source only
	Extra   Kind = "extra"   // in the target only
)

// Difference is a row, a line of an index, a cell or a whole table in which source and target differ.
type Difference struct {
	Kind  Kind   `json:"kind"`
	Table string `json:"table"`
	// Index names the index, if the difference is in one.
	Index string `json:"index,omitempty"`
	// Key names the row, as in "id = 5". It is empty for a whole table.
	Key string `json:"key,omitempty"`
	// Row is the row key in the target.
	Row string `json:"row,omitempty"`
	// Columns are those that changed.
	Columns []string `json:"columns,omitempty"`
}

// Reporter is an Observer that hands differences to a function, one at a time.
type Reporter struct {
	mu     sync.Mutex
	Report func(Difference)
}

// Differ implements Observer.
func (r *Reporter) Differ(stored, source *fold.Entry) error {
	e := cmp.Or(source, stored)
	d := Difference{Kind: Changed, Table: e.Member.Source.Name, Key: e.Describe(), Row: string(e.Row)}
	if t := e.Member.Table; t.Role == fold.Indexed {
		d.Index = t.Name
	}
	switch {
	case stored == nil:
		d.Kind = Missing
	case source == nil:
		d.Kind = Extra
	default:
		old := stored.Values.Values()
		for i, value := range source.Values.Values() {
			if !bytes.Equal(value, old[i]) || (value == nil) != (old[i] == nil) {
				d.Columns = append(d.Columns, e.Member.ColumnName(i))
			}
		}
	}
	return r.send(d)
}

// Stray implements Observer.
func (r *Reporter) Stray(f *fold.Family, c cell.Cell) error {
	return r.send(Difference{Kind: Extra, Table: f.Members[0].Source.Name, Key: fmt.Sprintf("cell %s:%q", f.Name, c.Qualifier), Row: string(c.Row)})
}

func (r *Reporter) send(d Difference) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Report(d)
	return nil
}
