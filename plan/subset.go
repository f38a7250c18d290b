package plan

import "strings"

// Subset chooses the rows of a table that meet a predicate in the source's SQL.
type Subset struct {
	Table string `yaml:"table" json:"table"`
	Where string `yaml:"where" json:"where"`
}

// subsets ties the subsets to the schema.
func (b *binder) subsets() error {
	for i, s := range b.Subset {
		at := path("").to("subset", i)
		t, err := b.find(s.Table, at.to("table"))
		if err != nil {
			return err
		}
		if strings.TrimSpace(s.Where) == "" {
			return b.fault(at, "the subset of %s has no predicate; give one such as \"id < 100\"", t.Name)
		}
		b.Subset[i].Table = t.Name
	}
	return nil
}
