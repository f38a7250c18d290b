package plan

import (
	"math"
	"slices"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// source says where a column's values come from: a binding, the rows of a use that has been read, or nowhere.
func (r *router) source(u *use, column string) (*workload.Binding, *edge) {
	if b := u.binding(column); b != nil {
		return b, nil
	}
	for i := range u.edges {
		if e := &u.edges[i]; r.at[e.from] >= 0 && slices.Contains(e.own, column) {
			return nil, e
		}
	}
	return nil, nil
}

// combinations returns how many leading columns have known values, and how many values those have together.
func (r *router) combinations(u *use, columns []string) (known int, n float64) {
	n = 1
	seen := make([]int, 0, 8) // lists, and uses as negative numbers
	for _, column := range columns {
		var origin int
		var values float64
		switch b, e := r.source(u, column); {
		case b != nil:
			origin, values = b.List, float64(b.Values)
		case e != nil:
			origin, values = -1-e.from, min(r.route[r.at[e.from]].rows, r.uses[e.from].distinct(e.theirs))
		default:
			return known, n
		}
		if known++; !slices.Contains(seen, origin) {
			seen, n = append(seen, origin), n*max(values, 1)
		}
	}
	return known, n
}

// matching estimates the rows of a use that meet its conditions and join with what has been read.
func (r *router) matching(u *use) float64 {
	columns := make([]string, 0, 8)
	for _, b := range u.bound {
		columns = append(columns, b.Column)
	}
	for _, e := range u.edges {
		for _, name := range e.own {
			if r.at[e.from] >= 0 && !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	_, n := r.combinations(u, columns)
	rows := u.rows * min(1, n/u.distinct(columns))
	if len(u.Range) > 0 {
		rows *= rangeShare
	}
	return rows
}

// appendVisits appends the ways in which a use can be read next.
func (r *router) appendVisits(visits []visit, i int) []visit {
	u := &r.uses[i]
	rows := r.matching(u)
	for _, w := range u.ways {
		v := r.enter(i, w)
		if w.index && v.scans() {
			continue
		}
		v.rows = min(rows, v.rows)
		if !w.index {
			visits = append(visits, v)
			continue
		}
		if v.covered = u.coveredBy(&v); v.covered {
			visits = append(visits, v)
		}
		v.covered, v.price = false, v.plus(u.follow(&v))
		visits = append(visits, v)
	}
	return visits
}

// enter prices the first step through a way.
func (r *router) enter(i int, w *way) visit {
	u, v := &r.uses[i], visit{use: i, way: w}
	v.prefix, v.keys = r.combinations(u, w.columns)
	v.keys = math.Ceil(min(v.keys, w.groups[v.prefix]))
	v.share = v.keys / w.groups[v.prefix]
	if v.prefix < len(w.columns) && v.prefix >= w.unordered && inOrder(u.Column(w.columns[v.prefix])) {
		if v.ranged = slices.Contains(u.Range, w.columns[v.prefix]); v.ranged {
			v.share *= rangeShare
		}
	}
	if v.limited = len(r.route) == 0 && u.stopsEarly(&v) && !r.filteredElsewhere(i); v.limited {
		wanted := limitRows / u.rows
		if u.Offset {
			wanted += v.share * rangeShare
		}
		v.share = min(v.share, wanted)
	}
	v.rows = v.share * u.rows
	if w.index {
		v.lines, v.bytes = v.rows, v.rows*indexLineBytes
		v.share = min(1, v.lines/u.homeRows())
	} else {
		v.bytes = v.share * u.familyBytes()
	}
	if v.gets() {
		v.requests, v.extra = 1, v.keys*keyPrice
		return v
	}
	ranges := v.keys
	if salt := u.root().salt; !w.index && salt > 0 && v.prefix < w.unordered {
		ranges *= float64(salt)
	}
	v.requests, v.extra = ranges*math.Ceil(v.bytes/ranges/replyBytes), ranges*keyPrice
	v.further = max(0, v.requests-ranges)
	if v.scans() {
		if v.extra += scanPrice; u.mayHaveOrphans() {
			v.requests++
		}
	}
	return v
}

// follow prices the Get of the rows that a visit's index lines lead to.
func (t *table) follow(v *visit) price {
	return price{1, v.share * t.familyBytes(), max(1, v.share*t.homeRows()) * keyPrice}
}

// homeRows is the number of target rows that hold the table's rows.
func (t *table) homeRows() float64 {
	if t.parent == nil || t.fold == Rows {
		return t.rows
	}
	return min(t.rows, t.parent.rows)
}

// inOrder reports whether a column sorts in a row key as it does in the database.
func inOrder(c *schema.Column) bool {
	return c.Kind != schema.Text && c.Kind != schema.Mixed && c.Kind != schema.Float && !c.Loose
}

// stopsEarly reports whether the first rows of a range are those that a LIMIT asks for.
func (u *use) stopsEarly(v *visit) bool {
	rest := v.way.columns[v.prefix:]
	if !u.Limit || v.keys > 1 || v.gets() || len(u.bound) > v.prefix || len(u.Range) > 1 || len(u.Range) == 1 && !v.ranged || len(u.Order) > len(rest) {
		return false
	}
	for n, o := range u.Order {
		if o.Column != rest[n] || o.Descending != u.Order[0].Descending || v.prefix < v.way.unordered || !inOrder(u.Column(o.Column)) {
			return false
		}
	}
	return v.prefix > 0 || !v.way.index || len(u.Order) > 0 && !u.Column(rest[0]).Nullable
}

// filteredElsewhere reports whether another use has conditions of its own, or is not joined by a unique key, so that nobody can
// tell how many it takes to reach a LIMIT.
func (q *query) filteredElsewhere(i int) bool {
	for n := range q.uses {
		u := &q.uses[n]
		own := func(b workload.Binding) bool {
			return !slices.ContainsFunc(q.uses[i].bound, func(o workload.Binding) bool { return o.Param == b.Param })
		}
		toOne := slices.ContainsFunc(u.edges, func(e edge) bool { return u.IsUnique(e.own) })
		if n != i && (!toOne || len(u.Range) > 0 || slices.ContainsFunc(u.Equal, own)) {
			return true
		}
	}
	return false
}

// coveredBy reports whether an index's row keys spell out all that the use needs.
func (u *use) coveredBy(v *visit) bool {
	return u.Write == "" && !slices.ContainsFunc(u.Read, func(name string) bool {
		at, c := slices.Index(v.way.columns, name), u.Column(name)
		return at < 0 || c.Loose || at >= v.prefix && c.Kind != schema.Int
	})
}
