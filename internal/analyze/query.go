package analyze

import (
	"cmp"
	"slices"

	"github.com/rowfold/rowfold/internal/sqltree"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// maxSteps bounds the tables and queries of a statement. Views and CTEs can multiply them without end.
const maxSteps = 5000

// resolver works out from a statement's tree how it uses each table.
type resolver struct {
	*catalogue // nil without a schema
	workload.Pattern
	dialect schema.Engine
	lengths []int // of the fingerprint's lists
	// anyDatabase takes the tables of other databases for the schema's.
	anyDatabase bool

	namesOwn, namesForeign bool     // a table was qualified with the schema's database, or with another
	unknown                []string // names that are no columns
	steps, lists           int
	views                  int   // how many views are being expanded
	aggregates             bool  // the current query has an aggregate
	windows                bool  // or a window function
	sealed                 []int // the uses that a join leads out of and not into
}

// reach says which uses a condition chooses the rows of: those from first up to, but without, end.
type reach struct {
	first, end int
	outer      bool // rows of the other uses are wanted even if none of these match
}

func (c reach) has(use int) bool { return use >= c.first && use < c.end }

// query adds the uses of q and returns its result. The caller marks what it reads of that as read.
func (r *resolver) query(q *sqltree.Query, parent *scope, outer bool) []column {
	if r.steps++; q == nil || r.steps > maxSteps {
		return unknownColumns()
	}
	defer func(aggregates, windows bool) { r.aggregates, r.windows = aggregates, windows }(r.aggregates, r.windows)
	r.aggregates, r.windows = false, false
	s := &scope{parent: r.with(q.With, parent)}
	rows := reach{len(r.Uses), maxSteps, outer}
	for _, from := range q.From {
		r.from(from, s, rows)
	}
	rows.end = len(r.Uses)
	r.condition(q.Where, s, rows)
	r.write(q, s)

	result := r.fields(q.Fields, s)
	if q.Arms != nil {
		result = r.union(q.Arms, s, outer)
	}
	if q.Distinct {
		r.readAll(result)
	}
	for _, e := range q.Rest {
		r.expr(e, s)
	}
	ordered := r.order(q.Order, s, result, rows)
	if !q.Limit && !r.windows {
		return result
	}
	for use := ordered.first; use < ordered.end && !q.Grouped && !r.aggregates && !r.windows && !q.CountsAll; use++ {
		r.Uses[use].Limit, r.Uses[use].Offset = true, q.Offset
	}
	for i := range result {
		result[i].origins = slices.Clone(result[i].origins)
		for j := range result[i].origins {
			result[i].origins[j].sealed = true
		}
	}
	return result
}

// with defines CTEs. One that writes runs once; any other counts each time it is named.
func (r *resolver) with(definitions []sqltree.CTE, s *scope) *scope {
	for _, definition := range definitions {
		c := &cte{CTE: definition, scope: s}
		if s = (&scope{parent: s, defined: c}); c.Recursive {
			c.scope = s
		}
		if c.Query != nil && c.Query.Kind != workload.Select {
			c.columns = append([]column{}, renamed(r.query(c.Query, c.scope, false), c.Columns)...)
		}
	}
	return s
}

func (r *resolver) union(arms []*sqltree.Query, s *scope, outer bool) (result []column) {
	for i, arm := range arms {
		for j, c := range r.query(arm, s, outer) {
			if i == 0 {
				result = append(result, column{name: c.name})
			}
			if j < len(result) && (c.name == anyColumn) == (result[j].name == anyColumn) {
				result[j].origins = append(result[j].origins, c.origins...)
			} else {
				r.read(c.origins)
			}
		}
	}
	return result
}

func (r *resolver) fields(fields []sqltree.Field, s *scope) (result []column) {
	var aliases []column
	for _, f := range fields {
		if f.Expr.Op == sqltree.Star {
			for _, relation := range s.visible(f.Expr.Table) {
				result = append(result, relation.columns...)
			}
			continue
		}
		c := column{name: cmp.Or(f.Alias, f.Expr.Name)}
		if f.Expr.Op == sqltree.Column {
			c.origins = r.column(f.Expr, s)
		} else {
			r.expr(f.Expr, s)
		}
		if result = append(result, c); f.Alias != "" {
			aliases = append(aliases, c)
		}
	}
	s.aliases = aliases
	return result
}

// order records ORDER BY. It returns the uses that can be read in that order: all if there is none.
func (r *resolver) order(items []sqltree.Sort, s *scope, result []column, rows reach) reach {
	for _, item := range items {
		var origins []origin
		if c, ok := named(result, item.Expr.Name); ok && item.Expr.Op == sqltree.Column && item.Expr.Table == "" {
			origins = r.read(c.origins)
		} else {
			origins = r.expr(item.Expr, s)
		}
		if len(origins) != 1 || origins[0].sealed || !rows.has(origins[0].use) {
			rows = reach{}
			continue
		}
		use := origins[0].use
		rows = reach{first: use, end: use + 1}
		r.Uses[use].Order = include(r.Uses[use].Order, workload.Order{Column: origins[0].column, Descending: item.Descending})
	}
	return rows
}
