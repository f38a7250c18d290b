package fold

import (
	"slices"

	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
)

// indexFamily is the one family of an index table.
const indexFamily = "i"

// Index leads from the values of some columns to the rows that hold them. The row key of a line is those
// values and, unless they are unique, the rest of the row's own key. A row whose first value is NULL has no line.
type Index struct {
	// Member is the root of the index table.
	*Member
	Columns []string
	// KeyColumns are the columns in a line's row key.
	KeyColumns []string
	home       *Member
}

func (c compiler) index(home *Member, planned plan.Index) {
	t := home.Source
	x := &Index{Columns: planned.Columns, KeyColumns: slices.Clone(planned.Columns), home: home}
	nullable := slices.ContainsFunc(x.Columns[1:], func(name string) bool { return t.Column(name).Nullable })
	unique := t.IsUnique(x.Columns) && !nullable
	for _, name := range t.Key {
		if !unique && !slices.Contains(x.Columns, name) {
			x.KeyColumns = append(x.KeyColumns, name)
		}
	}
	x.Member = &Member{Source: t, key: c.key(t, x.KeyColumns), cells: []string{"row", "child", "table"}}
	x.key.hashed = x.key.hashed && !unique
	for _, name := range x.cells {
		x.Member.Columns = append(x.Member.Columns, schema.Column{Name: name, Type: schema.Type{Kind: schema.Text}})
	}
	c.addTable(planned.Target, Indexed).add(x.Member, indexFamily)
	home.Indexes = append(home.Indexes, x)
}

// line makes the line for an entry, which has these values and this number among equal rows. It
// reports false if a value does not fit the key.
func (x *Index) line(line, e *Entry, values [][]byte, number int64) (fits bool) {
	line.Member = x.Member
	line.Row, fits = x.key.append(line.Row[:0], values)
	if x.key.hashed {
		line.Row = appendNumber(appendHash(append(line.Row, row.Separator), e.Values.First(len(x.Source.Columns))), number)
	}
	var child, table []byte
	if len(e.Child) > 0 {
		child = e.Child
	}
	if e.Member != x.home {
		table = []byte(e.Member.Table.Name)
	}
	line.Values = row.Append(row.Append(row.Append(line.Values[:0], e.Row), child), table)
	line.Hash = line.Values.Hash()
	return fits
}

// Prefix returns what the row keys of the lines for some leading values begin with, and whether that
// is a whole row key. It is nil if no row can have these values.
func (x *Index) Prefix(values [][]byte) (prefix []byte, whole bool) {
	prefix, fits := x.Table.RowKey(values)
	if !fits {
		return nil, false
	}
	return prefix, len(values) == len(x.KeyColumns) && !x.key.hashed
}

// Follow returns the place that a line leads to.
func (x *Index) Follow(line *Entry) *Entry {
	values := slices.Clone(line.Values).Values()
	e := &Entry{Member: x.home, Row: values[0], Child: values[1]}
	if values[2] != nil && x.home.Orphans != nil {
		e.Member = x.home.Orphans
	}
	return e
}
