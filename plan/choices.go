package plan

import (
	"cmp"
	"slices"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// subject is a table with all that the search may decide about it.
type subject struct {
	*table
	homes   []home // the first is a table of its own
	usual   int    // the home that it has without a log
	home    *choice
	lookups []candidate[copied]
	indexes []candidate[*way]

	queries []int // whose price its place can change
	stored  int64 // the price of its bytes
}

// home is a place for a table's rows, with the indexes that come with it.
type home struct {
	link Link
	fold Fold
	note string // on the fold
	ways []*way
}

// candidate is a lookup or an index, which the plan has if its choice is 1.
type candidate[T any] struct {
	*choice
	is T
}

// choice is one decision: a number below options.
type choice struct {
	subject        *subject
	value, options int
	near           []*choice // that may be worth changing with it
}

// gatherer finds the choices that could matter to a log.
type gatherer struct {
	*search
	graph graph
	found []*choice // for the current query
}

// gather fills the search's subjects and choices. usual is the plan without a log.
func (s *search) gather(usual *Plan, o Options) error {
	g := gatherer{search: s, graph: newGraph(s.source)}
	for _, t := range s.all {
		sub := &subject{table: t, homes: []home{{}}}
		sub.home = s.add(sub)
		s.subjects[t] = sub
	}
	for _, t := range usual.Tables {
		for _, c := range t.Children {
			sub := s.subjects[s.tables[c.Table]]
			sub.homes, sub.usual = append(sub.homes, home{link: FindLink(s.source, c.Table, t.Name, c.Via)}), 1
		}
	}
	for _, q := range s.queries {
		for i := range q.uses {
			g.homesFor(&q.uses[i])
		}
	}
	for _, t := range s.all {
		if err := s.subjects[t].furnish(s.source, o); err != nil {
			return err
		}
	}
	groups := make([][]*choice, len(s.queries))
	for n, q := range s.queries {
		g.found = nil
		for i := range q.uses {
			g.found = append(g.found, s.subjects[q.uses[i].table].home)
			g.indexesFor(&q.uses[i])
			g.lookupsFor(q, i)
		}
		groups[n] = g.found
	}
	for n, q := range s.queries {
		g.found = groups[n]
		g.watch(n, q)
		for _, c := range g.found {
			c.near = append(c.near, g.found...)
		}
	}
	s.choices = slices.DeleteFunc(s.choices, func(c *choice) bool { return c.options < 2 })
	return nil
}

func (s *search) add(sub *subject) *choice {
	c := &choice{subject: sub, options: 2}
	s.choices = append(s.choices, c)
	return c
}

// homesFor offers a table each parent by which a use reaches it, or to which it is joined.
func (g *gatherer) homesFor(u *use) {
	sub := g.subjects[u.table]
	if u.Write == workload.Insert {
		return
	}
	for _, l := range u.links {
		known := slices.ContainsFunc(sub.homes, func(h home) bool { return h.link.Parent == l.Parent && slices.Equal(h.link.Columns, l.Columns) })
		if !known && !l.Doubtful && subset(l.Columns, u.Read) && subset(l.Columns, u.reachedBy()) && l.Required() && len(l.Parent.Key) > 0 && !g.graph.descendants(u.Name)[l.References] {
			sub.homes = append(sub.homes, home{link: l})
		}
	}
}

// reachedBy returns the columns that are bound or joined.
func (u *use) reachedBy() []string {
	columns := u.boundColumns()
	for _, e := range u.edges {
		columns = union(columns, e.own)
	}
	return columns
}

// furnish gives each home its fold and its ways, and starts from the usual one.
func (sub *subject) furnish(s *schema.Schema, o Options) (err error) {
	for i := range sub.homes {
		h := &sub.homes[i]
		var indexes Indexes
		if i > 0 {
			if h.fold, h.note, err = chooseFold(h.link, o); err != nil {
				return err
			}
			indexes = h.link.UsualIndexes(s)
		}
		h.ways = []*way{sub.homeWay(h.link, h.fold)}
		for _, x := range indexes {
			h.ways = append(h.ways, sub.indexWay(x.Columns))
		}
	}
	sub.home.options, sub.home.value = len(sub.homes), sub.usual
	return nil
}

// indexesFor offers an index on a use's bound columns, alone and with each join's, and with a range or order after them.
func (g *gatherer) indexesFor(u *use) {
	if u.Write == workload.Insert {
		for _, key := range u.conflictKeys() {
			g.index(u.table, key, "")
		}
		return
	}
	bound := u.boundColumns()
	g.index(u.table, bound, "")
	for _, e := range u.edges {
		g.index(u.table, e.own, "")
		g.index(u.table, union(bound, e.own), "")
	}
	for _, column := range u.Range {
		g.index(u.table, bound, column)
	}
	if u.Limit && len(u.Order) == 1 {
		g.index(u.table, bound, u.Order[0].Column)
	}
}

func (g *gatherer) index(t *table, equal []string, last string) {
	sub := g.subjects[t]
	columns := slices.DeleteFunc(slices.Clone(equal), func(name string) bool { return slices.Contains(t.large, name) })
	if len(t.Key) > 0 && subset(t.Key, columns) || last != "" && (t.IsUnique(columns) || !inOrder(t.Column(last)) || slices.Contains(t.large, last)) {
		return
	}
	if at := slices.IndexFunc(t.Unique, func(key []string) bool { return subset(key, columns) }); at >= 0 {
		columns = slices.Clone(t.Unique[at])
	}
	// The key's columns lead, in its order, so that one index serves several patterns.
	rank := func(name string) int { return cmp.Or(slices.Index(t.Key, name)+1, len(t.Key)+1+t.Index(name)) }
	slices.SortFunc(columns, func(a, b string) int { return rank(a) - rank(b) })
	if last != "" {
		columns = union(columns, []string{last})
	}
	has := func(w *way) bool {
		return len(w.columns) >= len(columns) && slices.Equal(w.columns[:len(columns)], columns)
	}
	if !slices.ContainsFunc(sub.homes, func(h home) bool { return !slices.ContainsFunc(h.ways, has) }) {
		return // every home has it
	}
	at := slices.IndexFunc(sub.indexes, func(x candidate[*way]) bool { return x.is.indexed == len(columns) && has(x.is) })
	if at < 0 {
		at, sub.indexes = len(sub.indexes), append(sub.indexes, candidate[*way]{g.add(sub), t.indexWay(columns)})
	}
	g.found = append(g.found, sub.indexes[at].choice)
}

// lookupsFor offers to copy what a use reads into each table that the query follows a foreign key from.
func (g *gatherer) lookupsFor(q *query, i int) {
	u := &q.uses[i]
	for _, e := range u.edges {
		sub := g.subjects[q.uses[e.from].table]
		for _, l := range sub.links {
			if l.References != u.Name || u.Write != "" || !q.equates(e.from, l.Columns, i, l.Referenced) {
				continue
			}
			columns := u.copyFor(&l)
			if len(columns) == 0 || overlap(columns, u.large) {
				continue
			}
			at := slices.IndexFunc(sub.lookups, func(c candidate[copied]) bool { return c.is.along(&l) && sameSet(c.is.columns, columns) })
			if at < 0 {
				at, sub.lookups = len(sub.lookups), append(sub.lookups, candidate[copied]{g.add(sub), copied{Link: l, from: u.table, columns: columns}})
			}
			g.found = append(g.found, sub.lookups[at].choice)
		}
	}
}

func (c *copied) along(l *Link) bool {
	return c.Parent == l.Parent && slices.Equal(c.Columns, l.Columns)
}

// watch notes the tables whose place bears on a query's price: those that it uses, those that it may have to
// fetch a copy from, and those that may hold a copy of what it writes. The last get an index to find the copy by.
func (g *gatherer) watch(n int, q *query) {
	note := func(t *table) {
		if sub := g.subjects[t]; !slices.Contains(sub.queries, n) {
			sub.queries = append(sub.queries, n)
		}
	}
	for i := range q.uses {
		u := &q.uses[i]
		if note(u.table); u.Write == "" {
			continue
		}
		for _, c := range g.subjects[u.table].lookups {
			note(c.is.from)
		}
		for _, holder := range u.referrers {
			for _, c := range g.subjects[holder].lookups {
				if c.is.from == u.table && u.outdates(&c.is) {
					note(holder)
					g.found = append(g.found, c.choice, g.subjects[holder].home)
					g.index(holder, c.is.Columns, "")
				}
			}
		}
	}
}

// own returns all the choices about a subject.
func (sub *subject) own() []*choice {
	choices := []*choice{sub.home}
	for _, c := range sub.lookups {
		choices = append(choices, c.choice)
	}
	for _, x := range sub.indexes {
		choices = append(choices, x.choice)
	}
	return choices
}

// settle puts the table where its choices say.
func (sub *subject) settle(m *Model) {
	h := &sub.homes[sub.home.value]
	sub.moveTo(m.tables[h.link.References])
	sub.link, sub.fold, sub.ways, sub.copies = h.link, h.fold, append(sub.ways[:0], h.ways...), sub.copies[:0]
	for _, x := range sub.indexes {
		if x.value == 1 {
			sub.ways = append(sub.ways, x.is)
		}
	}
	for _, c := range sub.lookups {
		if c.value == 0 {
			continue
		}
		if at := slices.IndexFunc(sub.copies, func(o copied) bool { return o.along(&c.is.Link) }); at >= 0 {
			sub.copies[at].columns = union(sub.copies[at].columns, c.is.columns)
		} else {
			sub.copies = append(sub.copies, c.is)
		}
	}
}
