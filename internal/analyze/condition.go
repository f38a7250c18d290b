package analyze

import (
	"slices"

	"github.com/rowfold/rowfold/internal/sqltree"
	"github.com/rowfold/rowfold/workload"
)

// condition records a WHERE or an ON, whose top-level AND terms can lead to rows.
func (r *resolver) condition(e *sqltree.Expr, s *scope, rows reach) {
	switch {
	case e == nil:
	case e.Op == sqltree.And:
		for _, term := range e.Args {
			r.condition(term, s, rows)
		}
	case e.Op == sqltree.Equal:
		r.equal(e.Args[0], e.Args[1], s, rows)
	case e.Op == sqltree.Compare:
		r.compare(e.Args[0], e.Args[1], s, rows)
	case e.Op == sqltree.In && e.Query != nil:
		r.inSubquery(e.Args[0], e.Query, s, false)
	case e.Op == sqltree.In:
		r.inList(e.Args[0], e.Args[1:], s, rows)
	case e.Op == sqltree.Exists:
		r.query(e.Query, s, false)
	default:
		r.expr(e, s)
	}
}

// expr records what an expression reads, and returns its origins if it is a plain column.
func (r *resolver) expr(e *sqltree.Expr, s *scope) []origin {
	switch {
	case e == nil:
	case e.Op == sqltree.Column:
		return r.read(r.column(e, s))
	case e.Op == sqltree.Star:
		for _, relation := range s.visible(e.Table) {
			r.readAll(relation.columns)
		}
	case e.Op == sqltree.Exists:
		r.query(e.Query, s, true)
	case e.Op == sqltree.Subquery:
		r.readAll(r.query(e.Query, s, true))
	case e.Query != nil:
		r.inSubquery(e.Args[0], e.Query, s, true)
	default:
		for _, arg := range e.Args {
			r.expr(arg, s)
		}
		r.aggregates = r.aggregates || e.Op == sqltree.Aggregate
		r.windows = r.windows || e.Op == sqltree.Window
	}
	return nil
}

// column returns the origins of a column reference, and notes one that means nothing.
func (r *resolver) column(e *sqltree.Expr, s *scope) []origin {
	origins := s.lookUp(e.Table, e.Name)
	if origins == nil && r.views == 0 && s.lacks(e.Table, e.Name) {
		r.unknown = include(r.unknown, e.Name)
	}
	return origins
}

func (r *resolver) read(origins []origin) []origin {
	for _, o := range origins {
		r.Uses[o.use].Read = include(r.Uses[o.use].Read, o.column)
	}
	return origins
}

func (r *resolver) readAll(columns []column) {
	for _, c := range columns {
		r.read(c.origins)
	}
}

// parts returns the members of a row, or else the expression alone.
func parts(e *sqltree.Expr) []*sqltree.Expr {
	if e.Op == sqltree.Row && len(e.Args) > 0 {
		return e.Args
	}
	return []*sqltree.Expr{e}
}

func isConstant(e *sqltree.Expr) bool {
	return e.Op != sqltree.Column && e.Op != sqltree.Star && e.Op != sqltree.Default && e.Op != sqltree.Window && e.Query == nil &&
		!slices.ContainsFunc(e.Args, func(arg *sqltree.Expr) bool { return !isConstant(arg) })
}

// param returns the number of the ? that e is, or 0.
func (r *resolver) param(e *sqltree.Expr) int {
	if e.Op != sqltree.Param || r.views > 0 {
		return 0
	}
	return e.Param
}

func (r *resolver) equal(a, b *sqltree.Expr, s *scope, rows reach) {
	if isConstant(a) || a.Op == sqltree.Subquery {
		a, b = b, a
	}
	switch {
	case a.Op == sqltree.Row && b.Op == sqltree.Row && len(a.Args) == len(b.Args):
		for i := range a.Args {
			r.equal(a.Args[i], b.Args[i], s, rows)
		}
	case b.Op == sqltree.Subquery:
		r.inSubquery(a, b.Query, s, false)
	case isConstant(b):
		r.bind(r.expr(a, s), workload.Binding{Param: r.param(b), Values: 1}, rows)
	default:
		r.link(r.expr(a, s), r.expr(b, s), rows)
	}
}

func (r *resolver) compare(a, b *sqltree.Expr, s *scope, rows reach) {
	if isConstant(a) {
		a, b = b, a
	}
	r.expr(b, s)
	for i, part := range parts(a) {
		for _, o := range r.expr(part, s) {
			if i == 0 && isConstant(b) && r.narrows(o, rows) {
				r.Uses[o.use].Range = include(r.Uses[o.use].Range, o.column)
			}
		}
	}
}

func (r *resolver) inList(value *sqltree.Expr, items []*sqltree.Expr, s *scope, rows reach) {
	r.lists++
	b := workload.Binding{Values: len(items), List: r.lists}
	if last := items[len(items)-1]; last.Op == sqltree.More {
		if b.Values--; r.views == 0 && last.Param <= len(r.lengths) {
			b.Values = r.lengths[last.Param-1]
		}
	}
	list := &sqltree.Expr{Args: items}
	r.expr(list, s)
	first := parts(items[0])
	for i, part := range parts(value) {
		if origins := r.expr(part, s); isConstant(list) {
			b.Param = r.param(first[min(i, len(first)-1)])
			r.bind(origins, b, rows)
		}
	}
}

func (r *resolver) inSubquery(value *sqltree.Expr, q *sqltree.Query, s *scope, outer bool) {
	rows := reach{len(r.Uses), maxSteps, outer}
	result := r.query(q, s, outer)
	r.readAll(result)
	for i, part := range parts(value) {
		if origins := r.expr(part, s); i < len(result) && result[i].name != anyColumn {
			r.link(origins, result[i].origins, rows)
		}
	}
}

// narrows reports whether comparing o with a constant chooses the rows of its use. If so, the comparison
// also rejects the NULLs of an outer join within its reach, which makes that an inner join.
func (r *resolver) narrows(o origin, rows reach) bool {
	if o.sealed || !rows.has(o.use) {
		return false
	}
	for i, j := range r.Joins {
		if j.Right == o.use && rows.has(j.Left) && !slices.Contains(r.sealed, j.Left) {
			r.Joins[i].Outer = false
		}
	}
	return true
}

// bind keeps for each column the binding with the fewest values.
func (r *resolver) bind(origins []origin, b workload.Binding, rows reach) {
	for _, o := range origins {
		if b.Column = o.column; !r.narrows(o, rows) {
			continue
		}
		use := &r.Uses[o.use]
		if i := slices.IndexFunc(use.Equal, func(old workload.Binding) bool { return old.Column == o.column }); i < 0 {
			use.Equal = append(use.Equal, b)
		} else if b.Values < use.Equal[i].Values {
			use.Equal[i] = b
		}
	}
}

// link records that two columns are equal.
func (r *resolver) link(these, those []origin, rows reach) {
	for _, a := range these {
		for _, b := range those {
			left, right := a, b
			if !rows.has(right.use) || rows.has(left.use) && left.use > right.use {
				left, right = right, left
			}
			outer := rows.outer && !rows.has(left.use)
			if left.use == right.use || !rows.has(right.use) || right.sealed && (outer || left.sealed) {
				continue
			}
			if right.sealed {
				left, right = right, left
			}
			if left.sealed {
				r.sealed = include(r.sealed, left.use)
			}
			r.addJoin(left, right, outer || left.sealed)
		}
	}
}

func (r *resolver) addJoin(left, right origin, outer bool) {
	i := slices.IndexFunc(r.Joins, func(j workload.Join) bool {
		return j.Left == left.use && j.Right == right.use || j.Left == right.use && j.Right == left.use
	})
	if i < 0 {
		i, r.Joins = len(r.Joins), append(r.Joins, workload.Join{Left: left.use, Right: right.use, Outer: outer})
	}
	j := &r.Joins[i]
	if j.Outer = j.Outer && outer; j.Left != left.use {
		left, right = right, left
	}
	for k := range j.LeftColumns {
		if j.LeftColumns[k] == left.column && j.RightColumns[k] == right.column {
			return
		}
	}
	j.LeftColumns, j.RightColumns = append(j.LeftColumns, left.column), append(j.RightColumns, right.column)
}

func include[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
