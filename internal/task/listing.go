package task

import (
	"slices"
	"sync"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/store"
)

// Listing gathers finished ranges for a manifest. It is safe for concurrent use.
type Listing struct {
	mu     sync.Mutex
	tables []store.Table // in the order of the layout
}

// NewListing returns an empty Listing for a layout's tables.
func NewListing(layout *fold.Layout) *Listing {
	l := &Listing{}
	for _, t := range layout.Tables {
		table := store.Table{Name: t.Name}
		for _, f := range t.Families {
			table.Families = append(table.Families, store.Family{Name: f.Name, Versioned: f.Versioned})
		}
		l.tables = append(l.tables, table)
	}
	return l
}

// Add lists a range with its files.
func (l *Listing) Add(r Range, files []store.File) {
	if r.Table.Role == fold.Orphans && r.Of == 1 && files == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &l.tables[r.Table.Number]
	if t.Ranges == nil {
		t.Ranges = make([]store.Range, r.Of)
	}
	t.Ranges[r.Number] = store.Range{Start: r.Keys.Start, Files: files}
}

// Tables returns the tables. One for orphans is among them only if there are any.
func (l *Listing) Tables() []store.Table {
	return slices.DeleteFunc(slices.Clone(l.tables), func(t store.Table) bool { return t.Ranges == nil })
}

// Tally adds up the digests of a range's runs, by family.
type Tally map[*fold.Family]row.Digest

// EndRun counts a run.
func (t Tally) EndRun(r fold.Run) error {
	r.Digest.Merge(t[r.Family])
	t[r.Family] = r.Digest
	return nil
}

// Discard is an Output that keeps nothing.
type Discard struct{}

func (Discard) Add(*fold.Entry) error { return nil }
func (Discard) EndRun(fold.Run) error { return nil }
func (Discard) Finish() error         { return nil }
func (Discard) Close()                {}
