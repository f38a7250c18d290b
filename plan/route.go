package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowfold/rowfold/workload"
)

// Prices, in bytes touched.
const (
	requestPrice = 32 << 10         // a round trip
	keyPrice     = 1 << 10          // finding one row, within a request for many
	scanPrice    = 4 * requestPrice // on top of a scan of a whole table, which visits every region and grows with the data
)

const (
	indexLineBytes = 2 * (cellOverhead + 10)
	replyBytes     = 1 << 20 // about what one request of a scan returns
	// routeBudget is the number of partial routes after which the best whole one so far is taken.
	routeBudget = 200
)

// visit is the reading of one use's rows: through a way, in the target rows that host was read from, or
// from a copy in host's cells.
type visit struct {
	use int
	way *way
	// prefix is the number of leading key parts whose values are known; a range may narrow the next one.
	prefix          int
	ranged, limited bool
	covered         bool // the index has all that is needed
	host            int  // the position of a visit in the route
	copy            *copied

	keys    float64 // to look up
	lines   float64 // of the index
	share   float64 // of the home table that is read
	rows    float64 // that meet the conditions
	further float64 // of the requests, those that fetch more of a range that is open
	price
}

// price is what a part of a statement takes.
type price struct {
	requests, bytes float64
	extra           float64 // for keys and scans
}

func (p price) total() float64 { return p.requests*requestPrice + p.bytes + p.extra }

func (p price) plus(o price) price {
	return price{p.requests + o.requests, p.bytes + o.bytes, p.extra + o.extra}
}

func cheaper(a, b visit) int { return cmp.Compare(a.total(), b.total()) }

func (v *visit) scans() bool { return v.way != nil && v.prefix == 0 && !v.ranged && !v.limited }
func (v *visit) gets() bool  { return v.way.whole && v.prefix == len(v.way.columns) }

// router finds the cheapest order and ways in which to read a query's uses, by branch and bound.
type router struct {
	*query
	route   []visit
	at      []int // each use's position in the route, or -1
	best    []visit
	cost    float64
	budget  int
	options []visit // a stack
}

// run returns the visits that read a query's rows. A use that is only inserted into has none.
func (r *router) run(q *query) []visit {
	r.query, r.route, r.at, r.best, r.cost, r.budget = q, r.route[:0], r.at[:0], r.best[:0], math.Inf(1), routeBudget
	for range q.uses {
		r.at = append(r.at, -1)
	}
	r.extend(0)
	return r.best
}

func (r *router) pending(i int) bool { return r.at[i] < 0 && r.uses[i].Write != workload.Insert }

func (r *router) push(v visit) {
	r.at[v.use], r.route = len(r.route), append(r.route, v)
}

func (r *router) popTo(n int) {
	for _, v := range r.route[n:] {
		r.at[v.use] = -1
	}
	r.route = r.route[:n]
}

// extend tries every way to go on from the route so far, the cheapest first.
func (r *router) extend(cost float64) {
	r.budget--
	defer r.popTo(len(r.route))
	for v, ok := r.free(); ok; v, ok = r.free() {
		r.push(v)
		cost += v.total()
	}
	base := len(r.options)
	for i := range r.uses {
		if r.pending(i) {
			r.options = r.appendVisits(r.options, i)
		}
	}
	options := r.options[base:]
	if len(options) == 0 && cost < r.cost {
		r.best, r.cost = append(r.best[:0], r.route...), cost
	}
	slices.SortStableFunc(options, cheaper)
	for n := range options {
		if cost+options[n].total() >= r.cost || n > 0 && r.budget <= 0 {
			break
		}
		r.push(options[n])
		r.extend(cost + options[n].total())
		r.popTo(len(r.route) - 1)
	}
	r.options = r.options[:base]
}

// free finds a use that takes no request of its own, because rows that are read anyway hold it.
func (r *router) free() (visit, bool) {
	for i := range r.uses {
		for host := 0; host < len(r.route) && r.pending(i); host++ {
			h := &r.route[host]
			if h.copy != nil || h.covered {
				continue
			}
			v := visit{use: i, host: host, share: h.share}
			if !r.sameRow(h, i) {
				if v.copy = r.copyIn(h.use, i); v.copy == nil {
					continue
				}
			} else if !r.fetched(host, r.uses[i].table) {
				v.bytes = h.share * r.uses[i].familyBytes()
				if first := &r.route[lead(r.route, host)]; !first.way.index && !first.gets() { // a scanner reads one family
					v.requests = first.keys * math.Ceil(v.bytes/first.keys/replyBytes)
					v.further = max(0, v.requests-first.keys)
				}
			}
			v.rows = r.matching(&r.uses[i])
			return v, true
		}
	}
	return visit{}, false
}

// lead returns the position of the visit whose request brought the cells of another.
func lead(route []visit, at int) int {
	for route[at].way == nil {
		at = route[at].host
	}
	return at
}

// fetched reports whether the request behind a visit takes a table's family already.
func (r *router) fetched(at int, t *table) bool {
	first := lead(r.route, at)
	for n := first; n < len(r.route); n++ {
		if v := &r.route[n]; v.copy == nil && lead(r.route, n) == first && r.uses[v.use].sharesFamily(t) {
			return true
		}
	}
	return false
}

// sameRow reports whether the target rows that a visit reads hold all the rows of a use that join with it.
func (r *router) sameRow(h *visit, i int) bool {
	host, t := r.uses[h.use].table, r.uses[i].table
	if host.root() != t.root() || len(host.root().Key) == 0 {
		return false
	}
	if host.fold == Rows || t.fold == Rows { // then only a range of whole parents has both
		first := &r.route[lead(r.route, r.at[h.use])]
		if first.way.index || first.gets() || first.prefix > len(t.root().Key) || first.ranged && first.prefix == len(t.root().Key) {
			return false
		}
	}
	switch {
	case host.parent == nil && t.parent == nil:
		return r.equates(h.use, t.Key, i, t.Key)
	case host.parent == nil:
		return r.equates(h.use, t.link.Referenced, i, t.link.Columns)
	case t.parent == nil:
		return r.equates(h.use, host.link.Columns, i, host.link.Referenced)
	}
	return slices.Equal(host.link.Referenced, t.link.Referenced) && r.equates(h.use, host.link.Columns, i, t.link.Columns)
}

// copyIn returns the lookup of one use that stands in for another, or nil.
func (r *router) copyIn(host, i int) *copied {
	u, copies := &r.uses[i], r.uses[host].copies
	for n := range copies {
		c := &copies[n]
		lacks := func(name string) bool {
			return !slices.Contains(c.columns, name) && !slices.Contains(c.Referenced, name)
		}
		if c.from == u.table && u.Write == "" && r.equates(host, c.Columns, i, c.Referenced) && !slices.ContainsFunc(u.Read, lacks) {
			return c
		}
	}
	return nil
}
