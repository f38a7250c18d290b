package analyze

import (
	"slices"
	"strings"

	"github.com/rowfold/rowfold/internal/sqltree"
)

// origin is a table's column, within one of the pattern's uses.
type origin struct {
	use    int
	column string
	// sealed marks a column that came through a LIMIT or a window: a condition outside does not choose its rows.
	sealed bool
}

// column is a column as a query sees it. It has no origin if it is computed, and several after a UNION.
type column struct {
	name    string
	origins []origin
}

// anyColumn is the name of a column that stands for all those of a relation whose columns are unknown.
const anyColumn = "*"

// relation is an item of FROM.
type relation struct {
	name    string
	columns []column
}

func unknownColumns() []column { return []column{{name: anyColumn}} }

// renamed gives the leading columns new names.
func renamed(columns []column, names []string) []column {
	if len(names) == 0 {
		return columns
	}
	out := make([]column, max(len(columns), len(names)))
	if _, unknown := named(columns, anyColumn); !unknown {
		copy(out, columns)
	}
	for i, name := range names {
		out[i].name = name
	}
	return out
}

// scope holds the names that one query defines.
type scope struct {
	parent    *scope
	defined   *cte
	relations []relation
	aliases   []column // of the select list, once it is known
}

// cte is a common table expression and the scope of its definition.
type cte struct {
	sqltree.CTE
	scope   *scope
	columns []column // set if a reference must not expand it: it writes, or it is being expanded
}

func (s *scope) cte(name string) *cte {
	for ; s != nil; s = s.parent {
		if s.defined != nil && strings.EqualFold(s.defined.Name, name) {
			return s.defined
		}
	}
	return nil
}

// visible returns the scope's own relations that a qualifier, which may be empty, selects.
func (s *scope) visible(qualifier string) []relation {
	if qualifier == "" {
		return s.relations
	}
	if i := slices.IndexFunc(s.relations, func(r relation) bool { return strings.EqualFold(r.name, qualifier) }); i >= 0 {
		return s.relations[i : i+1]
	}
	return nil
}

// lookUp finds a column reference from the innermost scope outwards.
func (s *scope) lookUp(qualifier, name string) []origin {
	for ; s != nil; s = s.parent {
		relations := s.visible(qualifier)
		if c, ok := known(relations, name); ok {
			return c.origins
		}
		if c, ok := named(s.aliases, name); ok && qualifier == "" {
			return c.origins
		}
		if origins := presumed(relations, name); origins != nil || qualifier != "" && relations != nil {
			return origins
		}
	}
	return nil
}

// lacks reports whether the relations that a reference could mean are all known, and none has the name.
func (s *scope) lacks(qualifier, name string) (lacks bool) {
	for ; s != nil; s = s.parent {
		relations := s.visible(qualifier)
		_, isColumn := known(relations, name)
		_, isOpen := known(relations, anyColumn)
		_, isAlias := named(s.aliases, name)
		if isColumn || isOpen || isAlias || s.visible(name) != nil {
			return false
		}
		lacks = lacks || relations != nil
	}
	return lacks
}

func named(columns []column, name string) (column, bool) {
	i := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
	if i < 0 {
		i = slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if i < 0 {
		return column{}, false
	}
	return columns[i], true
}

// known returns the first column of this name. Only USING makes a valid statement have two.
func known(relations []relation, name string) (column, bool) {
	for _, r := range relations {
		if c, ok := named(r.columns, name); ok {
			return c, true
		}
	}
	return column{}, false
}

// presumed gives a name to the one table whose columns are unknown. It returns nil if there is no such
// table, and an empty list if there are several.
func presumed(relations []relation, name string) (origins []origin) {
	owners := 0
	for _, r := range relations {
		for _, c := range r.columns {
			if c.name == anyColumn {
				owners++
				origins = append(origins, c.origins...)
			}
		}
	}
	if owners > 1 {
		return origins[:0]
	}
	for i := range origins {
		origins[i].column = strings.ToLower(name)
	}
	return origins
}

// among finds a column in some relations only.
func among(relations []relation, name string) []origin {
	return (&scope{relations: relations}).lookUp("", name)
}
