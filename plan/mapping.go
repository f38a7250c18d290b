package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/schema"
)

// maxWidth is the widest that a number is padded to; PostgreSQL's numerics have up to 1000 digits.
const maxWidth = 2000

// usualNamespace is the PostgreSQL schema that a table's name leaves out.
const usualNamespace = "public"

// mapping is phase two: it maps every column of every table, keeping the names and widths that the plan has.
func (b *binder) mapping() error {
	given := map[string]int{}
	for i, m := range b.Mapping {
		at := path("").to("mapping", i, "table")
		t, err := b.find(m.Table, at)
		if err != nil {
			return err
		}
		if _, twice := given[t.Name]; twice {
			return b.fault(at, "%s is mapped twice; keep one", t.Name)
		}
		given[t.Name] = i
	}
	var all []Mapping
	for name, h := range b.Homes() {
		var m Mapping
		var at path
		if i, ok := given[name]; ok {
			m, at = b.Mapping[i], at.to("mapping", i)
		}
		if err := b.mapTable(b.schema.Table(name), h, &m, at); err != nil {
			return err
		}
		all = append(all, m)
	}
	b.Mapping = all
	return nil
}

func (b *binder) mapTable(t *schema.Table, h *Home, m *Mapping, at path) error {
	if len(m.Key) > 0 && !slices.EqualFunc(m.Key, t.Key, strings.EqualFold) {
		return b.fault(at.to("key"), "the key of %s in the source is [%s]; a plan cannot change it, so correct this line or leave it out",
			t.Name, strings.Join(t.Key, ", "))
	}
	columns := make([]Column, len(t.Columns))
	places := make([]path, len(t.Columns))
	for i, c := range m.Columns {
		at := at.to("columns", i)
		name, err := b.columns(t, []string{c.Name}, at)
		if err != nil {
			return err
		}
		n := t.Index(name[0])
		if places[n] != "" {
			return b.fault(at, "the column %s is mapped twice; keep one", name[0])
		}
		if c.Width < 0 || c.Width > maxWidth {
			return b.fault(at, "a width is from 1 to %d digits, not %d", maxWidth, c.Width)
		}
		columns[n], places[n] = c, at
	}

	owners := map[string]string{} // of the qualifiers
	for _, l := range h.Lookups {
		for _, name := range l.Columns {
			owners[l.As+"."+name] = "the lookup " + l.As
		}
	}
	// A file whose mapping has types was written whole, so a line that is gone or changed is meant to do something.
	written := b.lines != nil && slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Type != "" })
	for i, source := range t.Columns {
		c := &columns[i]
		switch {
		case written && places[i] == "":
			return b.fault(at, "%s.%s is not mapped, but every column is migrated; add it here, or hide it from rowfold in a copy of the table", t.Name, source.Name)
		case written && c.Type != "" && !strings.EqualFold(string(c.Type), string(source.Kind)):
			return b.fault(places[i], "%s.%s is %s in the source; a plan cannot change that, so correct the type or leave it out", t.Name, source.Name, source.Kind)
		}
		c.Name, c.Type, c.Cell = source.Name, source.Kind, cmp.Or(c.Cell, source.Name)
		if c.Nullable, c.Large, c.Loose, c.Collation = source.Nullable, source.Large, source.Loose, ""; c.Loose {
			c.Collation = source.Collation
		}
		inKey := slices.Contains(t.Key, c.Name) || slices.ContainsFunc(h.Indexes, func(x Index) bool { return slices.Contains(x.Columns, c.Name) })
		if c.Width = cmp.Or(c.Width, source.Digits); !inKey || source.Kind != schema.Int && source.Kind != schema.Decimal {
			c.Width = 0
		}
		if owner, taken := owners[c.Cell]; taken {
			return b.fault(places[i], "in %s, %s and %s both have the cell %q; rename one", t.Name, owner, c.Name, c.Cell)
		}
		owners[c.Cell] = c.Name
	}
	*m = Mapping{Table: t.Name, Target: m.Target, Key: t.Key, Unique: t.Unique, Rows: t.Rows, Bytes: t.Bytes, Columns: columns}
	if t.Relation != t.Name {
		m.Namespace, m.Relation = t.Namespace, t.Relation
	}
	return nil
}
