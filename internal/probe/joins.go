package probe

import (
	"cmp"
	"slices"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// byJoins returns the joins of a log that lead to a unique key. Columns that lead to several tables, or
// that are joined under a condition on a type, may mean another table in each row. Then only a name counts.
func byJoins(tables []*named, w *workload.Workload) (guesses []guess) {
	byName := map[string]*named{}
	for _, t := range tables {
		byName[t.Name] = t
	}
	var typed []guess
	add := func(use *workload.Use, own []string, other *workload.Use, theirs []string) {
		child, parent := byName[use.Table], byName[other.Table]
		if child == nil || parent == nil {
			return
		}
		for _, g := range byJoin(child, own, parent, theirs) {
			if slices.ContainsFunc(use.Equal, func(b workload.Binding) bool {
				return !slices.Contains(own, b.Column) && slices.ContainsFunc(child.bare[b.Column], isTypeWord)
			}) {
				typed = append(typed, g)
			}
			if !slices.ContainsFunc(guesses, func(o guess) bool { return o.parent == g.parent && g.sameColumns(o) }) {
				guesses = append(guesses, g)
			}
		}
	}
	for i := 0; w != nil && i < len(w.Patterns); i++ {
		p := &w.Patterns[i]
		for _, j := range p.Joins {
			add(&p.Uses[j.Left], j.LeftColumns, &p.Uses[j.Right], j.RightColumns)
			add(&p.Uses[j.Right], j.RightColumns, &p.Uses[j.Left], j.LeftColumns)
		}
	}
	return slices.DeleteFunc(slices.Clone(guesses), func(g guess) bool {
		child := byName[g.child.Name]
		several := slices.ContainsFunc(guesses, func(o guess) bool { return o.parent != g.parent && g.sameColumns(o) })
		return slices.ContainsFunc(g.Columns, child.hasTypeBeside) ||
			(several || slices.ContainsFunc(typed, g.sameColumns)) && !child.namedAfter(byName[g.parent.Name], g)
	})
}

func (g guess) sameColumns(o guess) bool { return g.child == o.child && sameSet(g.Columns, o.Columns) }

// byJoin returns the foreign keys that one join suggests in one direction. Between two unique keys the
// smaller table is the child. Any two tables' serial numbers match, so a table's own key needs a name too.
func byJoin(child *named, own []string, parent *named, theirs []string) (guesses []guess) {
	for _, key := range uniqueKeys(parent.Table) {
		var columns []string
		for _, name := range key {
			if at := slices.Index(theirs, name); at >= 0 && !slices.Contains(columns, own[at]) {
				columns = append(columns, own[at])
			}
		}
		reverse := slices.ContainsFunc(parent.ForeignKeys, func(k schema.ForeignKey) bool { return k.References == child.Name && sameSet(k.Columns, key) })
		if len(columns) != len(key) || reverse || child == parent && sameSet(columns, key) {
			continue
		}
		g := newGuess(child.Table, columns, parent.Table, key, joined)
		likely := !child.IsUnique(columns) || cmp.Or(cmp.Compare(parent.Rows, child.Rows), cmp.Compare(child.Name, parent.Name)) >= 0
		if len(columns) == 1 && slices.Equal(columns, child.Key) {
			extends := len(child.name) > len(parent.name) && slices.Equal(child.name[:len(parent.name)], parent.name)
			likely = extends || child.namedAfter(parent, g)
		}
		if likely {
			guesses = append(guesses, g)
		}
	}
	return guesses
}

// namedAfter reports whether the last column of a guess has the parent's name in it.
func (t *named) namedAfter(parent *named, g guess) bool {
	last := len(g.Columns) - 1
	rating, _ := parent.pointsTo(t.bare[g.Columns[last]], g.Referenced[last])
	return rating >= partly
}
