package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowfold/rowfold/schema"
)

const (
	// searchedPatterns is how many of a log's patterns the search weighs, the most frequent first.
	searchedPatterns = 5000
	// searchBudget is about how often the search prices a pattern. It bounds the time, and unlike a clock
	// it gives the same plan on every machine.
	searchBudget = 150_000
)

// search keeps the cost of a plan up to date while its choices change. Costs are whole numbers, so that
// no rounding builds up.
type search struct {
	*Model
	subjects map[*table]*subject
	choices  []*choice
	queries  []*query

	perStatement, perByte float64
	prices                []int64 // of the queries
	total                 int64
	stale                 []int // queries to price again
	isStale               []bool

	router router
	priced int // how many times
	// The journals let a trial be undone.
	oldValues []oldValue
	oldPrices []oldPrice
}

type oldValue struct {
	choice *choice
	value  int
}

type oldPrice struct {
	query int
	price int64
}

// newSearch starts at the plan without a log, whose mapping holds what was measured.
func newSearch(source *schema.Schema, usual *Plan, o Options) (*search, error) {
	s := &search{Model: unplaced(usual, source), subjects: map[*table]*subject{}}
	s.queries = s.Model.queries(o.Workload)
	slices.SortStableFunc(s.queries, func(a, b *query) int { return cmp.Compare(b.Count, a.Count) })
	var statements int64
	for _, q := range s.queries {
		statements += q.Count
	}
	s.queries = s.queries[:min(len(s.queries), searchedPatterns)]
	s.perStatement, s.perByte = 1/float64(max(statements, 1)), doublingPrice/s.dataBytes()
	s.prices, s.isStale = make([]int64, len(s.queries)), make([]bool, len(s.queries))
	if err := s.gather(usual, o); err != nil {
		return nil, err
	}
	for _, t := range s.all {
		s.settle(s.subjects[t])
		s.touch(t)
	}
	s.cost()
	return s, nil
}

func units(price float64) int64 { return int64(min(math.Ceil(price*1024), 1e15)) }

// settle applies a subject's choices and prices its bytes. A log is only a sample, so a table that leaves its
// usual home gains nothing by shedding the indexes that came with it, and has to gain something.
func (s *search) settle(sub *subject) {
	sub.settle(s.Model)
	lines := len(sub.ways) - 1
	var leaves int64
	if sub.home.value != sub.usual {
		lines, leaves = lines+max(0, len(sub.homes[sub.usual].ways)-len(sub.homes[sub.home.value].ways)), 1
	}
	stored := units(s.perByte*sub.rows*(sub.rowBytes()-sub.ownBytes+indexLineBytes*float64(lines))) + leaves + int64(lines+len(sub.copies))
	s.total, sub.stored = s.total+stored-sub.stored, stored
}

// touch marks the queries that depend on a table's place, or on the size of the family that it stands in.
func (s *search) touch(t *table) {
	tables := []*table{t}
	if t.parent != nil && len(t.parent.children) >= MaxFamilies {
		tables = t.parent.children
	}
	for _, t := range tables {
		for _, n := range s.subjects[t].queries {
			if !s.isStale[n] {
				s.isStale[n], s.stale = true, append(s.stale, n)
			}
		}
	}
}

func (s *search) set(c *choice, value int) {
	if c.value != value {
		s.oldValues = append(s.oldValues, oldValue{c, c.value})
		s.touch(c.subject.table)
		c.value = value
		s.settle(c.subject)
		s.touch(c.subject.table)
	}
}

// move sets a choice, and unfolds whatever would otherwise lie two levels deep.
func (s *search) move(c *choice, value int) {
	s.set(c, value)
	if sub := c.subject; c == sub.home && sub.parent != nil {
		s.set(s.subjects[sub.parent].home, 0)
		for len(sub.children) > 0 {
			s.set(s.subjects[sub.children[0]].home, 0)
		}
	}
}

func (s *search) cost() int64 {
	for _, n := range s.stale {
		p, _ := s.router.priceOf(s.queries[n])
		price := units(p.total() * float64(s.queries[n].Count) * s.perStatement)
		s.oldPrices = append(s.oldPrices, oldPrice{n, s.prices[n]})
		s.total, s.prices[n], s.isStale[n] = s.total+price-s.prices[n], price, false
	}
	s.priced, s.stale = s.priced+len(s.stale)+1, s.stale[:0]
	return s.total
}

// try makes some changes, and undoes them unless keep, which is told by how much the cost rose, says otherwise.
func (s *search) try(changes func(), keep func(rise int64) bool) bool {
	before := s.cost()
	values, prices := len(s.oldValues), len(s.oldPrices)
	changes()
	if keep(s.cost() - before) {
		return true
	}
	for _, old := range slices.Backward(s.oldValues[values:]) {
		old.choice.value = old.value
		s.settle(old.choice.subject)
	}
	for _, old := range slices.Backward(s.oldPrices[prices:]) {
		s.total, s.prices[old.query] = s.total+old.price-s.prices[old.query], old.price
	}
	s.oldValues, s.oldPrices = s.oldValues[:values], s.oldPrices[:prices]
	return false
}

func falls(rise int64) bool { return rise < 0 }

// run finds the cheapest plan for each group of tables that bear on one another: by trying every plan where
// the budget allows, and else by local search.
func (s *search) run() {
	groups := s.components()
	for n, choices := range groups {
		budget := max(0, searchBudget-s.priced) / (len(groups) - n)
		if s.enumerationWork(choices) <= float64(budget) {
			s.enumerate(choices)
		} else {
			s.improve(choices, s.priced+budget)
		}
	}
}

// components groups the choices that a pattern or a possible fold connects, the smallest group first.
func (s *search) components() (groups [][]*choice) {
	leader := map[*table]*table{}
	find := func(t *table) *table {
		for leader[t] != nil {
			t = leader[t]
		}
		return t
	}
	join := func(a, b *table) {
		if a, b = find(a), find(b); a != b {
			leader[a] = b
		}
	}
	for _, t := range s.all {
		for _, h := range s.subjects[t].homes[1:] {
			join(t, s.tables[h.link.References])
		}
		for _, n := range s.subjects[t].queries {
			join(t, s.queries[n].uses[0].table)
		}
	}
	at := map[*table]int{}
	for _, c := range s.choices {
		t := find(c.subject.table)
		if _, seen := at[t]; !seen {
			at[t], groups = len(groups), append(groups, nil)
		}
		groups[at[t]] = append(groups[at[t]], c)
	}
	slices.SortStableFunc(groups, func(a, b []*choice) int { return len(a) - len(b) })
	return groups
}

// enumerationWork is about how many patterns enumerate would price: the later a choice, the more often it changes.
func (s *search) enumerationWork(choices []*choice) (work float64) {
	plans := 1.0
	for _, c := range choices {
		plans *= float64(c.options)
		work += plans * float64(1+len(c.subject.queries))
	}
	return work
}

// enumerate tries every combination of some choices, and keeps the cheapest.
func (s *search) enumerate(choices []*choice) {
	least, best := int64(math.MaxInt64), make([]int, len(choices))
	twoLevels := func(c *choice) bool { return c.subject.parent != nil && c.subject.parent.parent != nil }
	var vary func(n int)
	vary = func(n int) {
		if n < len(choices) {
			for range choices[n].options { // from where it stands, which spares a change
				vary(n + 1)
				s.set(choices[n], (choices[n].value+1)%choices[n].options)
			}
		} else if !slices.ContainsFunc(choices, twoLevels) && s.cost() < least {
			least = s.total
			for i, c := range choices {
				best[i] = c.value
			}
		}
		s.oldValues, s.oldPrices = s.oldValues[:0], s.oldPrices[:0]
	}
	vary(0)
	for i, c := range choices {
		s.set(c, best[i])
	}
}

// improve makes every single change that pays. Then, until the budget ends or nothing more is gained, it makes
// each change that does not, to see whether others near it make up for it.
func (s *search) improve(choices []*choice, budget int) {
	s.descend(choices, nil)
	for gained := true; gained; {
		gained = false
		for _, c := range choices {
			for value := 0; value < c.options && s.priced < budget; value++ {
				if value != c.value && s.try(func() { s.move(c, value); s.descend(s.around(c), c) }, falls) {
					gained = true
				}
			}
		}
		if gained {
			s.descend(choices, nil)
		}
	}
}

// descend changes one choice after another, except the held one, as long as that pays.
func (s *search) descend(choices []*choice, held *choice) {
	for gained := true; gained; {
		gained = false
		for _, c := range choices {
			for value := 0; value < c.options && c != held; value++ {
				was := -1
				if held != nil {
					was = held.value
				}
				if value != c.value && s.try(func() { s.move(c, value) }, func(rise int64) bool { return rise < 0 && (held == nil || held.value == was) }) {
					gained = true
				}
			}
		}
	}
}

// around returns the choices that share a table or a pattern with one.
func (s *search) around(c *choice) []*choice {
	var near []*choice
	seen := map[*choice]bool{}
	for _, other := range slices.Concat(c.subject.own(), c.near) {
		if !seen[other] && other.options > 1 {
			seen[other], near = true, append(near, other)
		}
	}
	return near
}
