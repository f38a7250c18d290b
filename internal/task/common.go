package task

import (
	"context"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/internal/store"
)

// CommonKey is some tables whose row keys begin with the same Parts, in the same encoding.
type CommonKey struct {
	Tables []*fold.Table
	Parts  int
}

// cutAlike gives the tables of each common key the same ranges, unless that key has too few values to cut them by.
func (r *run) cutAlike(ctx context.Context, session source.Session) error {
	r.alike = map[*fold.Table][]store.KeyRange{}
	for _, key := range r.Common {
		var sampled []*fold.Member
		var rows, size int64
		for _, t := range key.Tables {
			for _, m := range t.Members {
				if rows, size = rows+m.Source.Rows, size+m.Source.Bytes; !m.IsChild() || mergeable(t) {
					sampled = append(sampled, m)
				}
			}
		}
		n := r.rangeCount(rows, size)
		cuts, err := cutEvenly(ctx, session, sampled, key.Parts, n)
		if err != nil {
			return err
		}
		if r.RangeBytes == 0 && 2*(len(cuts)+1) < n {
			continue
		}
		ranges := make([]store.KeyRange, len(cuts)+1)
		for i, cut := range cuts {
			ranges[i].Stop, ranges[i+1].Start = cut, cut
		}
		for _, t := range key.Tables {
			r.alike[t] = ranges
		}
	}
	return nil
}
