package unfold

import (
	"bytes"
	"context"
	"slices"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/plan"
)

// ByKey visits the row of a source table whose key has these values, with its children. It takes the
// shortest way: straight to the row, through an index, or else by a scan.
func ByKey(ctx context.Context, r store.Reader, m *fold.Member, values [][]byte, visit Visit) error {
	if m.Locatable() {
		for _, home := range []*fold.Member{m, m.Orphans} {
			if home == nil {
				break
			}
			if place, ok := home.Locate(values); ok {
				if found, err := at(ctx, r, place, visit); found || err != nil {
					return err
				}
			}
		}
		return nil
	}
	for _, x := range m.Indexes {
		if slices.Equal(x.Columns, m.Source.Key) {
			return ByIndex(ctx, r, x, values, visit)
		}
	}
	want, ok := m.Orphans.Locate(values)
	if !ok {
		return nil
	}
	keyer := fold.NewKeyer(m.Orphans)
	return Flat(ctx, r, m, func(e *fold.Entry) error {
		if own, err := keyer.Entry(e.Values); err != nil || !bytes.Equal(own.Row, want.Row) {
			return err
		}
		return visit(e)
	})
}

// ByIndex visits the rows that have these values in an index's leading columns, with their children.
func ByIndex(ctx context.Context, r store.Reader, x *fold.Index, values [][]byte, visit Visit) error {
	follow := func(line *fold.Entry) error {
		_, err := at(ctx, r, x.Follow(line), visit)
		return err
	}
	prefix, whole := x.Prefix(values)
	if prefix == nil {
		return nil
	}
	if !whole {
		return Member(ctx, r, x.Member, Under(prefix), follow)
	}
	_, err := at(ctx, r, &fold.Entry{Member: x.Member, Row: prefix}, follow)
	return err
}

// ByParent visits the rows of a child that hold these values of its parent's key, with or without such a parent.
func ByParent(ctx context.Context, r store.Reader, m *fold.Member, values [][]byte, visit Visit) error {
	if key, fits := m.Table.RowKey(values); fits {
		if err := Member(ctx, r, m, Under(key), visit); err != nil {
			return err
		}
	}
	columns := m.Source.Indexes(m.Link.ParentKey())
	return Member(ctx, r, m.Orphans, store.KeyRange{}, func(e *fold.Entry) error {
		own := e.Values.Values()
		if !slices.EqualFunc(columns, values, func(c int, value []byte) bool { return own[c] != nil && bytes.Equal(own[c], value) }) {
			return nil
		}
		return visit(e)
	})
}

// Under returns the range of a row key and all that extend it.
func Under(key []byte) store.KeyRange { return store.KeyRange{Start: key, Stop: row.KeyLimit(key)} }

// at visits the entry at a place, with its children, and reports whether it is there.
func at(ctx context.Context, r store.Reader, place *fold.Entry, visit Visit) (found bool, err error) {
	m, t := place.Member, place.Member.Table
	note := func(e *fold.Entry) error {
		found = true
		return visit(e)
	}
	if r.Manifest().Table(t.Name) == nil {
		return false, nil
	}
	if !m.IsChild() && slices.ContainsFunc(t.Members, func(m *fold.Member) bool { return m.Fold == plan.Rows }) {
		err = Nested(ctx, r, t, Under(place.Row), note)
		return found, err
	}

	rows, err := r.Get(ctx, t.Name, [][]byte{place.Row})
	if err != nil {
		return false, err
	}
	decode := func(f *fold.Family) *fold.Decoder { return fold.NewDecoder(f, &oneBatch{rows[0][f.Name]}) }
	if !m.IsChild() {
		err = nest(t, note, func(f *fold.Family) (*fold.Decoder, error) { return decode(f), nil })
		return found, err
	}
	err = each(decode(m.Family), m, func(e *fold.Entry) error {
		if !bytes.Equal(e.Child, place.Child) {
			return nil
		}
		return note(e)
	})
	return found, err
}
