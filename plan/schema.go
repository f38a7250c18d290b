package plan

import (
	"cmp"
	"slices"

	"github.com/rowfold/rowfold/schema"
)

// Schema rebuilds the source's schema from the mapping, as far as Explain needs it. A fault is an *Error.
func (p *Plan) Schema() (*schema.Schema, error) {
	const wayOut = "name the database with --source, or complete the plan with `rowfold plan SOURCE --plan FILE`"
	if len(p.Mapping) == 0 {
		return nil, &Error{Cause: "the plan has no mapping to describe its tables; " + wayOut}
	}
	s := &schema.Schema{Engine: p.Engine, Name: p.Database}
	for i, m := range p.Mapping {
		at := path("").to("mapping", i)
		t := &schema.Table{Name: m.Table, Namespace: m.Namespace, Relation: cmp.Or(m.Relation, m.Table), Key: m.Key, Unique: m.Unique, Rows: m.Rows, Bytes: m.Bytes}
		if p.Engine == schema.Postgres {
			t.Namespace = cmp.Or(t.Namespace, usualNamespace)
		}
		for _, c := range m.Columns {
			t.Columns = append(t.Columns, schema.Column{Name: c.Name, Nullable: c.Nullable,
				Type: schema.Type{Kind: c.Type, Digits: c.Width, Large: c.Large, Loose: c.Loose, Collation: c.Collation}})
		}
		switch {
		case len(t.Columns) == 0 || slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Type == "" }):
			return nil, p.fault(at, "the mapping of %s lacks columns or their types; %s", m.Table, wayOut)
		case !subset(slices.Concat(t.Key, slices.Concat(t.Unique...)), t.ColumnNames()):
			return nil, p.fault(at, "a key of %s names a column that its mapping lacks; %s", m.Table, wayOut)
		}
		s.Tables = append(s.Tables, t)
	}
	slices.SortFunc(s.Tables, func(a, b *schema.Table) int { return cmp.Compare(a.Name, b.Name) })
	for _, v := range p.Views {
		s.Views = append(s.Views, schema.View(v))
	}
	if err := newBinder(&Plan{ForeignKeys: p.ForeignKeys, lines: p.lines}, s).foreignKeys(true); err != nil {
		return nil, err
	}
	return s, nil
}
