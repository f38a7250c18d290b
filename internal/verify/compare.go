package verify

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/unfold"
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

// Reporter hands differences to a function, one at a time.
type Reporter struct {
	mu     sync.Mutex
	Report func(Difference)
}

func (r *Reporter) report(kind Kind, e *fold.Entry, columns []string) {
	d := Difference{Kind: kind, Table: e.Member.Source.Name, Key: e.Describe(), Row: string(e.Row), Columns: columns}
	if t := e.Member.Table; t.Role == fold.Indexed {
		d.Index = t.Name
	}
	r.send(d)
}

func (r *Reporter) send(d Difference) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Report(d)
}

// Comparison merges the source's entries for one range with those that a store holds there.
type Comparison struct {
	reporter *Reporter
	stored   []*unfold.Peeker // by family
}

// Compare starts the comparison of one range.
func Compare(ctx context.Context, r store.Reader, t *fold.Table, keys store.KeyRange, reporter *Reporter) (*Comparison, error) {
	c := &Comparison{reporter: reporter}
	for _, f := range t.Families {
		decoder, err := unfold.Open(ctx, r, f, keys)
		if err != nil {
			c.Close()
			return nil, err
		}
		decoder.Stray = func(stray cell.Cell) error {
			key := fmt.Sprintf("cell %s:%q", f.Name, stray.Qualifier)
			reporter.send(Difference{Kind: Extra, Table: t.Root().Source.Name, Key: key, Row: string(stray.Row)})
			return nil
		}
		c.stored = append(c.stored, &unfold.Peeker{Decoder: decoder})
	}
	return c, nil
}

// Add takes the source's next entry.
func (c *Comparison) Add(e *fold.Entry) error {
	stored := c.stored[e.Member.Family.Number]
	for {
		old, err := stored.Peek()
		if err != nil {
			return err
		}
		order := 1
		if old != nil {
			order = fold.Compare(old, e)
		}
		if order > 0 {
			c.reporter.report(Missing, e, nil)
			return nil
		}
		stored.Take()
		if order == 0 {
			if !bytes.Equal(old.Values, e.Values) {
				c.reporter.report(Changed, e, changedColumns(old, e))
			}
			return nil
		}
		c.reporter.report(Extra, old, nil)
	}
}

// Finish reports what the store holds after the source's last entries.
func (c *Comparison) Finish() error {
	for _, stored := range c.stored {
		for {
			old, err := stored.Peek()
			if err != nil {
				return err
			}
			if old == nil {
				break
			}
			stored.Take()
			c.reporter.report(Extra, old, nil)
		}
	}
	return nil
}

// Close ends the scans.
func (c *Comparison) Close() {
	for _, stored := range c.stored {
		_ = stored.Close() // all was read, or an error is on its way
	}
}

func changedColumns(a, b *fold.Entry) []string {
	var names []string
	old := a.Values.Values()
	for i, value := range b.Values.Values() {
		if !bytes.Equal(value, old[i]) || (value == nil) != (old[i] == nil) {
			names = append(names, b.Member.ColumnName(i))
		}
	}
	return names
}
