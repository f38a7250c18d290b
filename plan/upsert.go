package plan

import (
	"slices"

	"github.com/rowfold/rowfold/workload"
)

// conflictKeys returns the unique keys by which an upsert may meet an old row.
func (u *use) conflictKeys() [][]string {
	switch {
	case u.Upsert == nil:
		return nil
	case len(u.Upsert.Conflict) > 0:
		return [][]string{u.Upsert.Conflict}
	}
	return slices.DeleteFunc(append([][]string{u.Key}, u.Unique...), func(key []string) bool { return !overlap(key, u.Written) })
}

// mayDiffer reports whether an upsert's old row can have another value in a column than the statement gives.
func (u *use) mayDiffer(column string) bool {
	return slices.ContainsFunc(u.conflictKeys(), func(key []string) bool { return !slices.Contains(key, column) })
}

// changed returns the columns of old rows that a write may give other values.
func (u *use) changed() []string {
	switch {
	case u.Write == workload.Update:
		return u.Written
	case len(u.conflictKeys()) == 0:
		return nil
	case u.Upsert.Replace:
		return slices.DeleteFunc(slices.Clone(u.Upsert.Updated), func(column string) bool { return !u.mayDiffer(column) })
	}
	return u.Upsert.Updated
}

// findConflicts routes the reading of an upsert's old row by each key that it may have. The use is a query's i-th.
func (u *use) findConflicts(i int) (changes []change) {
	for _, key := range u.conflictKeys() {
		old := use{Use: &workload.Use{Table: u.Name, Write: workload.Update}, table: u.table}
		for _, column := range key {
			b := u.binding(column)
			if b == nil {
				b = &workload.Binding{Column: column, Values: 1}
			}
			old.bound = append(old.bound, *b)
		}
		r := router{query: &query{uses: []use{old}}, at: []int{-1}}
		best := slices.MinFunc(r.appendVisits(nil, 0), cheaper)
		changes = append(changes, change{use: i, table: u.table, finder: r.query, finds: []visit{best}})
	}
	return changes
}
