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
	// matchers has, for each of Columns, what turns texts that the source finds equal into one, or nil.
	matchers []func(dst, text []byte) []byte
}

func (c compiler) index(home *Member, planned plan.Index) {
	t := home.Source
	x := &Index{Columns: planned.Columns, home: home, matchers: make([]func(dst, text []byte) []byte, len(planned.Columns))}
	var whole bool
	x.KeyColumns, whole = plan.IndexKey(t, x.Columns)
	for i, name := range x.Columns {
		if collation := c.plan.CollationOf(t.Column(name)); collation != nil {
			x.matchers[i] = collation.Matcher()
		}
	}
	x.Member = &Member{Source: t, key: c.key(t, x.KeyColumns), cells: []string{"row", "child", "table"}}
	x.key.hashed = !whole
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
	line.Row, fits = x.appendKey(line.Row[:0], len(x.key.columns), func(part int) []byte { return values[x.key.columns[part]] })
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

// appendKey appends the first n parts of a line's row key.
func (x *Index) appendKey(dst []byte, n int, value func(part int) []byte) (_ []byte, fits bool) {
	for part := range n {
		if part > 0 {
			dst = append(dst, row.Separator)
		}
		v, start, matched := value(part), len(dst), 0
		if part < len(x.matchers) && x.matchers[part] != nil && len(v) > 0 { // dst lends the room
			dst = x.matchers[part](slices.Grow(dst, len(v)), v)
			v, matched = dst[start:], len(dst)-start
		}
		if dst, fits = x.key.parts[part].Append(dst, v); !fits {
			return dst, false
		}
		dst = slices.Delete(dst, start, start+matched)
	}
	return dst, true
}

// Prefix returns what the row keys of the lines for some leading values begin with, and whether that
// is a whole row key. It is nil if no row can have these values.
func (x *Index) Prefix(values [][]byte) (prefix []byte, whole bool) {
	prefix, fits := x.appendKey(nil, len(values), func(part int) []byte { return values[part] })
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
