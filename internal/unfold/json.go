package unfold

import (
	"io"
	"slices"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
)

// flushBytes is how much text is gathered before it is written.
const flushBytes = 256 << 10

// JSON writes entries as JSON Lines, without holding a parent's children in memory.
type JSON struct {
	w      io.Writer
	text   []byte
	values [][]byte

	top      *object
	children []*object // by member number, less one
	open     bool      // a top object is yet to be closed
	arrays   int       // the number of its arrays of children that were begun
}

// object writes the rows of one member.
type object struct {
	member  *fold.Member
	name    []byte   // of its array in the parent, ready to write
	fields  [][]byte // what stands before each value
	lookups []fold.Lookup
}

// NewJSON returns a writer for the rows of a member. With whole set, they have their lookups as objects
// and their children as arrays; without it, only the source's columns.
func NewJSON(w io.Writer, m *fold.Member, whole bool) *JSON {
	j := &JSON{w: w, top: newObject(m, whole)}
	width := len(m.Columns)
	if whole && !m.IsChild() {
		for i, name := range m.Table.ArrayNames() {
			child := m.Table.Members[1+i]
			o := newObject(child, true)
			o.name = append(field(',', name), '[')
			j.children, width = append(j.children, o), max(width, len(child.Columns))
		}
	}
	j.values = make([][]byte, width)
	return j
}

func newObject(m *fold.Member, whole bool) *object {
	o := &object{member: m}
	for i, c := range m.Columns {
		before := byte(',')
		if i == 0 || slices.ContainsFunc(m.Lookups, func(l fold.Lookup) bool { return l.Start == i }) {
			before = '{'
		}
		o.fields = append(o.fields, field(before, c.Name))
	}
	if whole {
		o.lookups = m.Lookups
	}
	return o
}

func field(before byte, name string) []byte {
	return append(row.AppendJSONString([]byte{before}, []byte(name)), ':')
}

// Visit writes an entry.
func (j *JSON) Visit(e *fold.Entry) error {
	if n := e.Member.Number; n > 0 && j.children != nil {
		if j.arrays == n {
			j.text = append(j.text, ',')
		}
		j.beginArrays(n)
		j.write(j.children[n-1], e.Values)
		j.text = append(j.text, '}')
	} else {
		j.end()
		j.write(j.top, e.Values)
		j.open = true
	}
	if len(j.text) < flushBytes {
		return nil
	}
	return j.flush()
}

// write writes a row but for its closing brace. A lookup that found no row is null.
func (j *JSON) write(o *object, r row.Row) {
	m := o.member
	values := j.values[:len(m.Columns)]
	r.Split(values)
	members := func(from, to int) {
		for i := from; i < to; i++ {
			j.text = row.AppendJSON(append(j.text, o.fields[i]...), m.Columns[i].Kind, values[i])
		}
	}
	members(0, len(m.Source.Columns))
	for _, l := range o.lookups {
		j.text = append(j.text, field(',', l.As)...)
		end := l.Start + len(l.Columns)
		if slices.ContainsFunc(values[l.Start:end], func(v []byte) bool { return v != nil }) {
			members(l.Start, end)
			j.text = append(j.text, '}')
		} else {
			j.text = append(j.text, "null"...)
		}
	}
}

// beginArrays goes on to array number n, leaving those on the way empty.
func (j *JSON) beginArrays(n int) {
	for ; j.arrays < n; j.arrays++ {
		if j.arrays > 0 {
			j.text = append(j.text, ']')
		}
		j.text = append(j.text, j.children[j.arrays].name...)
	}
}

// end closes the top object.
func (j *JSON) end() {
	if !j.open {
		return
	}
	if j.beginArrays(len(j.children)); j.arrays > 0 {
		j.text = append(j.text, ']')
	}
	j.text, j.open, j.arrays = append(j.text, "}\n"...), false, 0
}

func (j *JSON) flush() error {
	_, err := j.w.Write(j.text)
	j.text = j.text[:0]
	return err
}

// Close writes what is left. It does not close the underlying writer.
func (j *JSON) Close() error {
	j.end()
	return j.flush()
}
