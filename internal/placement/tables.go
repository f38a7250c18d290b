// Package placement puts the regions of correlated tables on the same region servers of an HBase cluster.
package placement

import (
	"slices"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/task"
	"github.com/rowfold/rowfold/plan"
	"github.com/rowfold/rowfold/schema"
	"github.com/rowfold/rowfold/workload"
)

// Correlate counts, for each pair of target tables, the statements that touch both under a plan. A join that a fold or
// a lookup has made needless counts for nothing. The result is nil only if the workload is.
func Correlate(w *workload.Workload, s *schema.Schema, p *plan.Plan) []workload.Pair {
	if w == nil {
		return nil
	}
	model, matrix := plan.NewModel(p, s), workload.Matrix{}
	for i := range w.Patterns {
		touched := workload.Pattern{Count: w.Patterns[i].Count}
		for _, step := range model.Explain(&w.Patterns[i]).Steps {
			touched.Uses = append(touched.Uses, workload.Use{Table: step.Target})
		}
		matrix.Add(&touched)
	}
	return append([]workload.Pair{}, matrix.Pairs()...)
}

// keyPart is a part of a row key: the column that its values come from in the end, and how they are written.
type keyPart struct {
	table, column string
	encoding      row.KeyPart
}

// CommonKeys finds the tables whose row keys begin alike, so that rows which join lie in the same key range.
func CommonKeys(layout *fold.Layout, s *schema.Schema, p *plan.Plan) (keys []task.CommonKey) {
	var shared [][]keyPart // by key
	for _, t := range layout.Tables {
		if t.Role != fold.Main || t.Salt > 0 || t.Reverse || len(t.Root().Source.Key) == 0 {
			continue
		}
		parts := keyParts(t.Root().Source, s, p)
		i := slices.IndexFunc(shared, func(other []keyPart) bool { return other[0] == parts[0] })
		if i < 0 {
			i, shared, keys = len(keys), append(shared, parts), append(keys, task.CommonKey{Parts: len(parts)})
		}
		n := 1
		for n < min(len(parts), keys[i].Parts) && parts[n] == shared[i][n] {
			n++
		}
		keys[i] = task.CommonKey{Tables: append(keys[i].Tables, t), Parts: n}
	}
	return slices.DeleteFunc(keys, func(key task.CommonKey) bool { return len(key.Tables) < 2 })
}

func keyParts(t *schema.Table, s *schema.Schema, p *plan.Plan) (parts []keyPart) {
	for _, name := range t.Key {
		column, width := t.Column(name), p.MappingOf(t.Name).Columns[t.Index(name)].Width
		part := keyPart{t.Name, name, row.KeyPart{Kind: column.Kind, Width: width, Scale: column.Scale}}
		for range s.Tables { // foreign keys may form a cycle
			if !part.follow(s) {
				break
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// follow moves on to the column of another table that the part's column refers to, if there is one.
func (p *keyPart) follow(s *schema.Schema) bool {
	for _, fk := range s.Table(p.table).ForeignKeys {
		if i := slices.Index(fk.Columns, p.column); i >= 0 && fk.References != p.table && s.Table(fk.References) != nil {
			p.table, p.column = fk.References, fk.Referenced[i]
			return true
		}
	}
	return false
}
