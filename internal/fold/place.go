package fold

import (
	"bytes"

	"github.com/rowfold/rowfold/internal/row"
)

// Placer gives the entries of one range their final places. It numbers equal rows that have no key,
// moves children without a parent to their own table, and writes the lines of the indexes. It serves
// one goroutine.
type Placer struct {
	home    Sink // the range's own
	derived Sink // takes entries of other tables, in any order

	previous []byte // the sort key of the last entry without a key
	number   int64
	key      []byte
	values   [][]byte
	orphans  map[*Member]*Keyer
	line     Entry
}

// NewPlacer returns a Placer that hands the range's own entries to home and all others to derived.
func NewPlacer(home, derived Sink) *Placer {
	return &Placer{home: home, derived: derived, orphans: map[*Member]*Keyer{}}
}

// Place takes each member's entries in order, and may change them. A root counts as having a parent.
func (p *Placer) Place(e *Entry, hasParent bool) (err error) {
	m, sink := e.Member, p.home
	if m.key.hashed {
		p.count(e)
	}
	if !hasParent {
		if p.orphans[m] == nil {
			p.orphans[m] = NewKeyer(m.Orphans)
		}
		if e, err = p.orphans[m].Entry(e.Values); err != nil {
			return err
		}
		sink = p.derived
	}
	if m.key.hashed {
		last := &e.Row
		if len(e.Child) > 0 {
			last = &e.Child
		}
		p.key = appendNumber(append(p.key[:0], *last...), p.number)
		defer func(unnumbered []byte) { *last = unnumbered }(*last)
		*last = p.key
	}
	for _, x := range m.Indexes {
		if err := p.index(x, e); err != nil {
			return err
		}
	}
	return sink.Add(e)
}

// count finds the entry's number among equal ones, which come one after another.
func (p *Placer) count(e *Entry) {
	p.key = e.AppendSortKey(p.key[:0])
	if p.number++; !bytes.Equal(p.key, p.previous) {
		p.previous, p.number = append(p.previous[:0], p.key...), 0
	}
}

func (p *Placer) index(x *Index, e *Entry) error {
	n := x.key.span()
	if len(p.values) < n {
		p.values = make([][]byte, n)
	}
	e.Values.Split(p.values[:n])
	if p.values[x.key.columns[0]] == nil {
		return nil
	}
	if !x.line(&p.line, e, p.values, p.number) {
		return e.tooWide()
	}
	return p.derived.Add(&p.line)
}

// Group tells children whether their parent exists, in a stream where each parent comes right before its children.
type Group struct{ parent []byte }

// Admit reports whether an entry is a root, or a child of the last root.
func (g *Group) Admit(e *Entry) bool {
	if !e.Member.IsChild() {
		g.parent = append(g.parent[:0], e.Row...)
		return true
	}
	return len(g.parent) > 0 && row.KeyExtends(e.Row, g.parent)
}
