package plan

import (
	"slices"

	"github.com/rowfold/rowfold/workload"
)

// query is a pattern, tied to a model's tables.
type query struct {
	*workload.Pattern
	uses []use
}

// use is one appearance of a table in a query.
type use struct {
	*workload.Use
	*table
	// bound has the use's own bindings, and those that joins pass on to it.
	bound []workload.Binding
	edges []edge
}

// edge is a join in a direction in which it can be followed: the rows of the use from give values to own.
type edge struct {
	from        int
	theirs, own []string
}

// compile returns nil for a pattern that uses no table, or one that the model lacks.
func (m *Model) compile(p *workload.Pattern) *query {
	q := &query{Pattern: p}
	for i := range p.Uses {
		u := use{Use: &p.Uses[i], table: m.tables[p.Uses[i].Table], bound: slices.Clone(p.Uses[i].Equal)}
		if u.table == nil {
			return nil
		}
		q.uses = append(q.uses, u)
	}
	if len(q.uses) == 0 {
		return nil
	}
	for _, j := range p.Joins {
		left, right := &q.uses[j.Left], &q.uses[j.Right]
		right.edges = append(right.edges, edge{j.Left, j.LeftColumns, j.RightColumns})
		if !j.Outer {
			left.edges = append(left.edges, edge{j.Right, j.RightColumns, j.LeftColumns})
		}
	}
	for q.passBindings() {
	}
	return q
}

// passBindings passes each binding one join on, and reports whether any was new.
func (q *query) passBindings() (passed bool) {
	for i := range q.uses {
		u := &q.uses[i]
		for _, e := range u.edges {
			for n, column := range e.own {
				if b := q.uses[e.from].binding(e.theirs[n]); b != nil && u.binding(column) == nil {
					own := *b
					own.Column = column
					u.bound, passed = append(u.bound, own), true
				}
			}
		}
	}
	return passed
}

func (u *use) binding(column string) *workload.Binding {
	for i := range u.bound {
		if u.bound[i].Column == column {
			return &u.bound[i]
		}
	}
	return nil
}

func (u *use) boundColumns() []string {
	columns := make([]string, len(u.bound))
	for i, b := range u.bound {
		columns[i] = b.Column
	}
	return columns
}

// equates reports whether the query makes some columns of the use to equal those of the use from, by a
// join that can be followed in that direction or by giving both the same parameter.
func (q *query) equates(from int, theirs []string, to int, own []string) bool {
	u := &q.uses[to]
	for n, column := range own {
		joined := slices.ContainsFunc(u.edges, func(e edge) bool {
			at := slices.Index(e.own, column)
			return e.from == from && at >= 0 && e.theirs[at] == theirs[n]
		})
		if joined {
			continue
		}
		a, b := q.uses[from].binding(theirs[n]), u.binding(column)
		if a == nil || b == nil || a.Param == 0 || a.Param != b.Param {
			return false
		}
	}
	return len(own) > 0
}

// copyFor returns the columns that a copy along a link has to hold to stand in for the use.
func (u *use) copyFor(l *Link) []string {
	return slices.DeleteFunc(slices.Clone(u.Read), func(name string) bool { return slices.Contains(l.Referenced, name) })
}
