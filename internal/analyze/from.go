package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/sqltree"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// from adds an item of FROM to the scope.
func (r *resolver) from(f *sqltree.From, s *scope, rows reach) {
	var columns []column
	switch {
	case f.Left != nil:
		r.join(f, s, rows)
		return
	case f.Query != nil:
		columns = r.query(f.Query, s, rows.outer)
	case f.Name != "":
		columns = r.table(f, s, rows.outer)
	default:
		r.expr(f.Call, s)
		columns = append(unknownColumns(), column{name: f.Alias})
	}
	s.relations = append(s.relations, relation{cmp.Or(f.Alias, f.Name), renamed(columns, f.Columns)})
}

func (r *resolver) join(f *sqltree.From, s *scope, rows reach) {
	firstUse, first := len(r.Uses), len(s.relations)
	r.from(f.Left, s, rows)
	middleUse, middle := len(r.Uses), len(s.relations)
	if f.KeepLeft {
		rows = reach{middleUse, maxSteps, true}
	}
	r.from(f.Right, s, rows)
	if f.KeepRight && !f.KeepLeft {
		rows = reach{firstUse, middleUse, true}
	}
	left, right := s.relations[first:middle], s.relations[middle:]
	using := f.Using
	if f.Natural {
		using = shared(left, right)
	}
	for _, name := range using {
		r.link(r.read(among(left, name)), r.read(among(right, name)), rows)
	}
	if !f.KeepLeft || !f.KeepRight {
		r.condition(f.On, s, rows)
		return
	}
	before := slices.Clone(r.Uses)
	r.condition(f.On, s, rows)
	for i, use := range before { // every row of both sides is wanted, whatever ON binds
		r.Uses[i].Equal, r.Uses[i].Range = use.Equal, use.Range
	}
}

// shared returns the names of the columns that both sides of a join have.
func shared(left, right []relation) (names []string) {
	for _, relation := range right {
		for _, c := range relation.columns {
			if _, ok := known(left, c.name); ok && c.name != anyColumn {
				names = append(names, c.name)
			}
		}
	}
	return names
}

// table returns the columns of a CTE, a view or a table.
func (r *resolver) table(f *sqltree.From, s *scope, outer bool) []column {
	if c := s.cte(f.Name); c != nil && f.Qualifier == "" {
		if c.columns != nil {
			return c.columns
		}
		c.columns = renamed(unknownColumns(), c.Columns)
		defer func() { c.columns = nil }()
		return renamed(r.query(c.Query, c.scope, outer), c.Columns)
	}
	if r.steps++; r.steps > maxSteps {
		return unknownColumns()
	}
	if r.catalogue == nil {
		return r.unlisted(f)
	}
	item, ok := r.find(f.Qualifier, f.Name)
	if !ok || !r.admit(f) {
		return unknownColumns()
	}
	if item.view != nil {
		r.views++
		defer func() { r.views-- }()
		return r.query(item.view(), nil, outer)
	}
	use := r.addUse(item.table.Name, f.Alias)
	columns, origins := make([]column, len(item.table.Columns)), make([]origin, len(item.table.Columns))
	for i, c := range item.table.Columns {
		origins[i] = origin{use: use, column: c.Name}
		columns[i] = column{c.Name, origins[i : i+1 : i+1]}
	}
	return columns
}

// admit reports whether a table that has one of the schema's names is the schema's. In MySQL a
// qualifier may say that it is another database's.
func (r *resolver) admit(f *sqltree.From) bool {
	switch {
	case r.Engine != schema.MySQL, f.Qualifier == "":
		return true
	case r.isOwn(f.Qualifier):
		r.namesOwn = r.namesOwn || r.views == 0
		return true
	case isSystem(f.Qualifier, f.Name):
		return false
	}
	r.namesForeign = r.namesForeign || r.views == 0
	return r.anyDatabase
}

// unlisted adds a use of a table that only the statement vouches for.
func (r *resolver) unlisted(f *sqltree.From) []column {
	if isSystem(f.Qualifier, f.Name) {
		return unknownColumns()
	}
	name := f.Name
	if r.dialect != schema.Postgres { // quoted or not, it is one table
		name = strings.ToLower(name)
	} else if f.Qualifier != "" && f.Qualifier != "public" {
		name = f.Qualifier + "." + name
	}
	return []column{{anyColumn, []origin{{use: r.addUse(name, f.Alias), column: anyColumn}}}}
}

func (r *resolver) addUse(table, alias string) int {
	r.Uses = append(r.Uses, workload.Use{Table: table, Alias: alias})
	return len(r.Uses) - 1
}
