package plan

import (
	"slices"

	"github.com/rowfold/rowfold/workload"
)

// change is one request that a write adds to its reads.
type change struct {
	op    Op // Put, Delete, Get for the values of a copy, or none if it only finds an upsert's old row
	use   int
	table *table  // whose rows or index lines it touches
	way   *way    // of table
	copy  *copied // that it fills or refreshes
	// finds reads the old row or the rows that hold the copy, as a query that finder routes.
	finder  *query
	finds   []visit
	moves   bool // the old cells go as well
	orphans bool // the rows without a parent take a request of their own
	rows    float64
	price
}

// serve returns all that a query takes. The route is valid until the router runs again.
func (r *router) serve(q *query) (route []visit, changes []change) {
	route = r.run(q)
	for i := range q.uses {
		if q.uses[i].Write != "" {
			changes = append(changes, q.changes(i, route)...)
		}
	}
	if len(changes) > 0 && len(route) == 1 && q.uses[route[0].use].blind(&route[0], changes) {
		route = nil
	}
	return route, changes
}

// priceOf returns the price of a query, and whether it scans a whole table.
func (r *router) priceOf(q *query) (p price, scans bool) {
	route, changes := r.serve(q)
	add := func(visits []visit) {
		for i := range visits {
			p, scans = p.plus(visits[i].price), scans || visits[i].scans()
		}
	}
	add(route)
	for i := range changes {
		p = p.plus(changes[i].price)
		add(changes[i].finds)
	}
	return p, scans
}

// blind reports whether the statement itself names all that a write needs, so that nothing has to be read first.
func (u *use) blind(v *visit, changes []change) bool {
	named := u.boundColumns()
	return u.Write != "" && !v.way.index && v.gets() && len(u.Key) > 0 && subset(u.Key, named) &&
		subset(u.Read, union(u.Key, v.way.columns)) && !slices.ContainsFunc(changes, func(c change) bool {
		return c.table == u.table && (c.moves && !c.way.index || c.way.index && !subset(c.way.columns, named)) ||
			c.op == Get && !subset(c.copy.Columns, union(named, u.Written)) || c.finder != nil && !subset(c.copy.Referenced, named)
	})
}

// changes lists what writing to a use takes: its own cells, its index lines, and every copy of it.
func (q *query) changes(i int, route []visit) []change {
	u := &q.uses[i]
	rows := q.written(i, route)
	write := func(op Op, t *table, w *way, rows, bytes float64) change {
		return change{op: op, use: i, table: t, way: w, rows: rows, price: price{1, rows * bytes, rows * keyPrice}}
	}
	changes, changed := u.findConflicts(i), u.changed()
	for n := range u.copies {
		if c := &u.copies[n]; u.Write != workload.Delete && overlap(u.Written, c.Columns) {
			fill := write(Get, c.from, c.from.ways[0], rows, c.from.familyBytes()/c.from.homeRows())
			if fill.copy = c; !subset(fill.way.columns, c.Referenced) { // an index has to lead there
				fill.requests++
			}
			changes = append(changes, fill)
		}
	}

	op, bytes := Put, u.rowBytes()
	moves := overlap(changed, u.Key) || overlap(changed, u.link.Columns)
	if u.Write == workload.Delete {
		op = Delete
	} else if u.Write == workload.Update && !moves {
		bytes = u.bytesOf(u.Written)
	}
	for _, w := range u.ways {
		c := write(op, u.table, w, rows, bytes)
		if c.moves = moves; w.index {
			c.bytes, c.moves = rows*indexLineBytes, overlap(changed, w.columns)
			if u.Write == workload.Update && !moves && !c.moves {
				continue
			}
		}
		if c.moves {
			c.price = c.plus(price{0, c.bytes, c.extra})
		}
		if !w.index {
			c.reachOrphans(route, i)
		}
		changes = append(changes, c)
	}

	for _, holder := range u.referrers {
		for n := range holder.copies {
			if c := &holder.copies[n]; c.from == u.table && u.outdates(c) {
				refresh := write(op, holder, holder.ways[0], rows*holder.rows/holder.distinct(c.Columns), u.bytesOf(c.columns))
				refresh.copy = c
				refresh.finder, refresh.finds = findHolders(u, rows, holder, c)
				refresh.reachOrphans(refresh.finds, 1)
				changes = append(changes, refresh)
			}
		}
	}
	return changes
}

// written estimates how many rows of a use a statement changes.
func (q *query) written(i int, route []visit) float64 {
	rows := 1.0
	for _, v := range route {
		if v.use == i || q.uses[i].Write == workload.Insert {
			rows = max(rows, v.rows)
		}
	}
	if u := &q.uses[i]; u.Write == workload.Insert {
		for _, b := range u.Equal {
			rows = max(rows, float64(b.Values))
		}
	}
	return rows
}

// reachOrphans adds a write to the rows without a parent, if the visit to a use has scanned them.
func (c *change) reachOrphans(route []visit, use int) {
	if c.table.mayHaveOrphans() && slices.ContainsFunc(route, func(v visit) bool { return v.use == use && v.scans() }) {
		c.orphans = true
		c.requests++
	}
}

// outdates reports whether a write to a use can leave a copy of it stale.
func (u *use) outdates(c *copied) bool {
	if u.Write == workload.Delete { // else the database lets no row refer to a deleted one
		return c.Inferred || !c.Required()
	}
	return overlap(u.changed(), c.columns)
}

// findHolders routes the reading of the rows that hold a copy of some rows of u. The query's first use is u.
func findHolders(u *use, rows float64, holder *table, c *copied) (*query, []visit) {
	q := &query{uses: []use{*u, {
		Use:   &workload.Use{Table: holder.Name, Read: c.Columns},
		table: holder,
		edges: []edge{{0, c.Referenced, c.Columns}},
	}}}
	r := router{query: q, at: []int{0, -1}, route: []visit{{rows: rows}}}
	best := slices.MinFunc(r.appendVisits(nil, 1), cheaper)
	return q, []visit{best}
}
