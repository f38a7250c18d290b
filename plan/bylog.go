package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// byLog is phase one with a log: it improves on the plan by keys.
func byLog(s *schema.Schema, usual *Plan, o Options) (*Plan, error) {
	if err := usual.measure(s, o); err != nil {
		return nil, err
	}
	found, err := newSearch(s, usual, o)
	if err != nil {
		return nil, err
	}
	found.run()
	return found.result(usual), nil
}

// measure notes in the mapping how many values the columns have that the log looks rows up by.
// In PostgreSQL, where text is the type of names as much as of documents, it notes which texts are short.
func (p *Plan) measure(s *schema.Schema, o Options) error {
	const shortText = 255
	asked, read := map[string][]string{}, map[string][]string{}
	for _, pattern := range o.Workload.Patterns {
		for _, u := range pattern.Uses {
			read[u.Table] = union(read[u.Table], u.Read)
			for _, b := range u.Equal {
				if u.Write != workload.Insert {
					asked[u.Table] = union(asked[u.Table], []string{b.Column})
				}
			}
		}
	}
	for _, t := range s.Tables {
		m := Mapping{Table: t.Name}
		for _, c := range t.Columns {
			mapped := Column{Name: c.Name}
			looksUp := slices.Contains(asked[t.Name], c.Name) && !c.Large && !slices.Contains(t.Key, c.Name) && !t.IsUnique([]string{c.Name})
			mayBeShort := slices.Contains(read[t.Name], c.Name) && c.Large && c.Kind == schema.Text && c.Collation != "" && s.Engine == schema.Postgres
			if o.Data != nil && (looksUp || mayBeShort) {
				distinct, longest, err := o.Data.Profile(t, c.Name)
				if err != nil {
					return err
				}
				mapped.Distinct, mapped.Short = distinct, mayBeShort && longest <= shortText
			}
			m.Columns = append(m.Columns, mapped)
		}
		p.Mapping = append(p.Mapping, m)
	}
	return nil
}

// result writes the search's choices down as a plan, each with its reason.
func (s *search) result(usual *Plan) *Plan {
	reasons := map[string]string{}
	for name, h := range usual.Homes() {
		reasons[name] = h.Reason
	}
	p := &Plan{Mapping: usual.Mapping}
	for _, t := range s.all {
		if t.parent != nil {
			continue
		}
		planned := Table{Name: t.Name, Home: s.homeOf(s.subjects[t], reasons[t.Name])}
		for _, c := range slices.SortedFunc(slices.Values(t.children), func(a, b *table) int { return cmp.Compare(a.Name, b.Name) }) {
			planned.Children = append(planned.Children, Child{Table: c.Name, Via: c.link.Columns, Fold: c.fold, Home: s.homeOf(s.subjects[c], reasons[c.Name])})
		}
		p.Tables = append(p.Tables, planned)
	}
	return p
}

func (s *search) homeOf(sub *subject, usualReason string) Home {
	h := Home{Reason: s.homeReason(sub, usualReason)}
	if note := sub.homes[sub.home.value].note; note != "" {
		h.Reason += "; " + note
	}
	if sub.parent != nil {
		h.Indexes = sub.link.UsualIndexes(s.source)
	}
	for _, x := range sub.indexes {
		if x.value == 1 {
			h.Indexes = append(h.Indexes, Index{Columns: x.is.columns[:x.is.indexed], Reason: "it speeds up " + s.losers(func() { s.set(x.choice, 0) })})
		}
	}
	for _, c := range slices.Clone(sub.copies) {
		without := func() {
			for _, other := range sub.lookups {
				if other.is.along(&c.Link) {
					s.set(other.choice, 0)
				}
			}
		}
		columns := slices.DeleteFunc(c.from.ColumnNames(), func(name string) bool { return !slices.Contains(c.columns, name) })
		h.Lookups = append(h.Lookups, Lookup{Table: c.References, Via: c.Columns, Columns: columns, Reason: "it speeds up " + s.losers(without)})
	}
	return h
}

func (s *search) homeReason(sub *subject, usualReason string) string {
	usualParent := s.tables[sub.homes[sub.usual].link.References]
	switch {
	case len(sub.children) > 0:
		return receivesChildren
	case sub.home.value == sub.usual && usualReason == receivesChildren:
		return "its children are better off elsewhere"
	case sub.home.value == sub.usual:
		return usualReason
	case usualParent != nil && usualParent.parent != nil && sub.parent == nil:
		return usualParent.Name + " is itself folded, and folds are one level deep"
	}
	instead := "a table of its own"
	if usualParent != nil {
		instead = "a place under " + usualParent.Name
	}
	return "compared with " + instead + ", this speeds up " + s.losers(func() { s.move(sub.home, sub.usual) })
}

// losers describes the statements that some changes would make dearer.
func (s *search) losers(changes func()) string {
	const shown = 160
	s.cost()
	before := slices.Clone(s.prices)
	var statements, worst int64
	var example []rune
	s.try(changes, func(int64) bool {
		for n, q := range s.queries {
			if loss := s.prices[n] - before[n]; loss > 0 {
				if statements += q.Count; loss > worst {
					worst, example = loss, []rune(q.Text)
				}
			}
		}
		return false
	})
	if statements == 0 {
		return "no statement, but stores less"
	}
	if len(example) > shown {
		example = append(example[:shown], []rune("...")...)
	}
	return fmt.Sprintf("%.3g%% of the log, such as %s", 100*float64(statements)*s.perStatement, string(example))
}
