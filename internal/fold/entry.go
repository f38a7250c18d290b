package fold

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/rowfold/rowfold/internal/row"
)

// Entry is one source row, or one line of an index, at its place in a target table. Whoever hands out
// an entry reuses it for the next.
type Entry struct {
	Member *Member
	Row    []byte // the row key
	Child  []byte // a child's key within the row; empty for a row of its own
	Values row.Row
	Hash   row.Hash // of Values
}

// Sink takes the entries of one range of a table. Those of one family come in the order of Compare.
type Sink interface {
	Add(e *Entry) error
}

// Compare orders the entries of one family.
func Compare(a, b *Entry) int {
	return cmp.Or(bytes.Compare(a.Row, b.Row), a.Member.Number-b.Member.Number, bytes.Compare(a.Child, b.Child))
}

// PlacedHash is a hash of the entry's values and its place, so that it changes under a wrong parent.
func (e *Entry) PlacedHash() row.Hash {
	return e.Hash.Times(xxh3.HashSeed(e.Row, xxh3.Hash(e.Child)+uint64(e.Member.Number)))
}

// AppendSortKey appends a key whose bytes sort as Compare does. Keys hold no zero byte.
func (e *Entry) AppendSortKey(dst []byte) []byte {
	dst = append(dst, e.Row...)
	return append(append(dst, 0, byte(e.Member.Number>>8), byte(e.Member.Number)), e.Child...)
}

// SetSortKey points the entry at the place in t that a sort key names.
func (e *Entry) SetSortKey(t *Table, key []byte) {
	end := bytes.IndexByte(key, 0)
	e.Row, e.Member, e.Child = key[:end], t.Members[int(key[end+1])<<8|int(key[end+2])], key[end+3:]
}

// Boundary returns the row key at which a range may start so as to hold a sort key with its whole group.
func (t *Table) Boundary(sortKey []byte) []byte {
	rowKey, _, _ := bytes.Cut(sortKey, []byte{0})
	if !t.HoldsRows() {
		return rowKey
	}
	parts := max(len(t.Root().key.parts), 1)
	if t.Salt > 0 {
		parts++
	}
	return row.KeyPrefix(rowKey, parts)
}

// Describe names the entry's source row by its key, as in "id = 5", or by its values if it has none.
func (e *Entry) Describe() string {
	const longest = 80
	m := e.Member
	if !m.Table.HoldsRows() {
		return fmt.Sprintf("row key %s", e.Row)
	}
	names := m.Source.Key
	if len(names) == 0 {
		names = m.Source.ColumnNames()
	}
	values := e.Values.Values()
	terms := make([]string, len(names))
	for i, n := range m.Source.Indexes(names) {
		value, more := values[n], ""
		if len(value) > longest {
			cut := longest
			for cut > 0 && !utf8.RuneStart(value[cut]) {
				cut--
			}
			value, more = value[:cut], "..."
		}
		terms[i] = names[i] + " = " + string(row.AppendLiteral(nil, m.Columns[n].Kind, value)) + more
	}
	return strings.Join(terms, ", ")
}

// fail makes an error that names the entry's row.
func (e *Entry) fail(format string, args ...any) error {
	return fmt.Errorf("%s, row %s: %s", e.Member.Source.Name, strings.TrimPrefix(e.Describe(), "row "), fmt.Sprintf(format, args...))
}

// ColumnName names one of the member's Columns, with its lookup if it is a copy.
func (m *Member) ColumnName(i int) string {
	if len(m.Lookups) > 0 && i >= m.Lookups[0].Start {
		return m.cells[i]
	}
	return m.Columns[i].Name
}
