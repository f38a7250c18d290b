package analyze

import (
	"github.com/rowfold/rowfold/internal/sqltree"
	"github.com/rowfold/rowfold/workload"
)

// write records what q changes. Its tables are in the scope.
func (r *resolver) write(q *sqltree.Query, s *scope) {
	if q.Kind == workload.Select {
		return
	}
	if r.Kind == workload.Select { // a SELECT is of the kind of its first CTE that writes
		r.Kind = q.Kind
	}
	targets := s.relations[:1]
	if q.Targets != nil {
		targets = nil
		for _, name := range q.Targets {
			targets = append(targets, s.visible(name)...)
		}
	}
	if q.Kind != workload.Update || len(s.relations) == 1 || len(q.Set) == 0 {
		for _, target := range targets {
			if len(target.columns) > 0 && len(target.columns[0].origins) > 0 {
				r.Uses[target.columns[0].origins[0].use].Write = q.Kind
			}
		}
	}
	if q.Kind == workload.Insert {
		r.insert(q, s)
	}
	for _, a := range q.Set {
		origins := r.column(a.Column, s)
		if len(origins) == 0 && a.Column.Table == "" { // without a schema, the first table is the likely owner
			origins = among(targets, a.Column.Name)
		}
		r.written(origins, q.Kind)
		r.expr(a.Value, s)
	}
	if q.Upsert {
		r.upsert(q, s.relations[0].columns)
	}
}

// upsert records what an INSERT into a table with these columns does to an old row.
func (r *resolver) upsert(q *sqltree.Query, columns []column) {
	if len(columns) == 0 || len(columns[0].origins) == 0 {
		return
	}
	u := &workload.Upsert{Replace: q.Replace}
	add := func(list *[]string, name string) {
		for _, o := range among([]relation{{columns: columns}}, name) {
			*list = include(*list, o.column)
		}
	}
	for _, name := range q.Conflict {
		add(&u.Conflict, name)
	}
	for _, a := range q.Set {
		add(&u.Updated, a.Column.Name)
	}
	for i := 0; q.Replace && i < len(columns); i++ {
		add(&u.Updated, columns[i].name)
	}
	r.Uses[columns[0].origins[0].use].Upsert = u
}

func (r *resolver) insert(q *sqltree.Query, s *scope) {
	columns := s.relations[0].columns
	if q.Columns != nil {
		columns = make([]column, len(q.Columns))
		for i, name := range q.Columns {
			columns[i].origins = r.column(&sqltree.Expr{Name: name}, s)
		}
	}
	for i, c := range columns {
		r.written(c.origins, workload.Insert)
		switch {
		case q.Values == nil, c.name == anyColumn:
		case len(q.Values) != len(columns): // MySQL's digests have one ? for a whole row
			r.bind(c.origins, workload.Binding{Values: 1}, reach{end: maxSteps})
		case isConstant(q.Values[i]):
			r.bind(c.origins, workload.Binding{Param: r.param(q.Values[i]), Values: 1}, reach{end: maxSteps})
		}
	}
	for _, value := range q.Values {
		r.expr(value, s.parent)
	}
	if q.Source != nil {
		r.readAll(r.query(q.Source, s.parent, false))
	}
}

func (r *resolver) written(origins []origin, kind workload.Kind) {
	for _, o := range origins {
		use := &r.Uses[o.use]
		use.Write, use.Written = kind, include(use.Written, o.column)
	}
}
