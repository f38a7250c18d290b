package plan

import (
	"fmt"

	"github.com/rowfold/rowfold/schema"
)

// RowBudget is the size in bytes beyond which one parent's children are folded as rows.
const RowBudget = 32 << 20

// cellOverhead is what HBase spends on a cell beside its value, with keys and names of usual lengths.
const cellOverhead = 60

// Data answers the planner's questions on the rows of a database.
type Data interface {
	// Crowd returns the most rows of a table that share their values in columns. It may return less,
	// down to 0, when that is below many.
	Crowd(t *schema.Table, columns []string, many int64) (int64, error)
	// FitsTimestamp reports whether every value of an integer column is from 0 to 2^63-2.
	FitsTimestamp(t *schema.Table, column string) (bool, error)
	// Profile estimates how many different values a column has, and the length of the longest.
	Profile(t *schema.Table, column string) (distinct int64, longest int, err error)
	// Collation tells how the database compares a column of Loose text. It need not have a name.
	Collation(t *schema.Table, column string) (Collation, error)
}

// chooseFolds gives a fold to each child that has none.
func (p *Plan) chooseFolds(s *schema.Schema, o Options) error {
	for _, t := range p.Tables {
		for i := range t.Children {
			c := &t.Children[i]
			if c.Fold != "" {
				continue
			}
			fold, note, err := chooseFold(FindLink(s, c.Table, t.Name, c.Via), o)
			if err != nil {
				return err
			}
			if c.Fold = fold; note != "" {
				c.Reason += "; " + note
			}
		}
	}
	return nil
}

// chooseFold picks the fold for a link, with a note if it is not the one that was asked for.
func chooseFold(l Link, o Options) (fold Fold, note string, err error) {
	if len(l.Child.Key) > 0 && len(l.ChildKey()) == 0 {
		return Columns, "a parent has at most one", nil
	}
	if o.Fold == Rows {
		return Rows, "", nil
	}
	crowd := int64(l.FanOut())
	many := max(2, RowBudget/(l.Child.Bytes/max(l.Child.Rows, 1)+cellOverhead*int64(len(l.Child.Columns))+1))
	if o.Data != nil && l.Child.Rows >= many {
		if crowd, err = o.Data.Crowd(l.Child, l.Columns, many); err != nil {
			return "", "", err
		}
	}
	if crowd >= many {
		return Rows, fmt.Sprintf("folded as rows, because one parent's %d children would outgrow a row", crowd), nil
	}
	if o.Fold != Versions {
		return Columns, "", nil
	}
	column, fits := l.VersionColumn()
	if fits && o.Data != nil {
		if fits, err = o.Data.FitsTimestamp(l.Child, column); err != nil {
			return "", "", err
		}
	}
	if !fits {
		return Columns, "not folded as versions, because it has no non-negative integer that is unique under its parent", nil
	}
	return Versions, "", nil
}
