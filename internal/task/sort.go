package task

import (
	"bytes"
	"context"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/shuffle"
)

// extractTasks returns the tasks that read a table's members into the shuffle, in the order of storage.
func (r *run) extractTasks(ctx context.Context, session source.Session, t *fold.Table) ([]task, error) {
	var tasks []task
	for _, m := range t.Members {
		parts, err := session.Parts(ctx, m.Source, r.rangeCount(m.Source.Rows, m.Source.Bytes))
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			q := m.Query()
			q.Part = part
			tasks = append(tasks, task{bytes: m.Source.Bytes / int64(len(parts)), run: func(ctx context.Context, w *worker) error {
				return w.read(ctx, m, q, w.shufflers[sortRound].Add)
			}})
		}
	}
	return tasks, nil
}

// sortedTasks returns the tasks that read a table back from a shuffle, one for each range.
func (r *run) sortedTasks(s *shuffle.Shuffle, t *fold.Table) []task {
	rows, size := s.Size(t.Number)
	parts, _ := r.ranges(t, func() ([][]byte, error) { // it cannot fail
		starts := t.Buckets()
		if n := r.rangeCount(rows, size); n > len(starts)+1 && t.Role != fold.Digests {
			starts = nil
			for _, split := range s.Splits(t.Number, n) {
				starts = append(starts, bytes.Clone(t.Boundary(split)))
			}
		}
		return starts, nil
	})
	var tasks []task
	for _, part := range parts {
		tasks = append(tasks, task{bytes: size / int64(part.Of), run: func(ctx context.Context, w *worker) error {
			return w.fill(ctx, part, func(out fold.Sink) error { return w.readSorted(ctx, s, part, out) })
		}})
	}
	return tasks
}

// readSorted is the reduce side of a repartition join: each parent comes first in its group.
func (w *worker) readSorted(ctx context.Context, s *shuffle.Shuffle, r Range, out fold.Sink) error {
	const stride = 1024 // entries between looks at the context
	records := s.Read(r.Table.Number, r.Keys.Start, r.Keys.Stop)
	defer records.Close()
	placer := fold.NewPlacer(out, w)
	var group fold.Group
	var e fold.Entry
	for n := 1; records.Next(); n++ {
		e.SetSortKey(r.Table, records.Key())
		e.Values = records.Value()
		e.Hash = e.Values.Hash()
		var err error
		if r.Table.Role == fold.Main {
			err = placer.Place(&e, group.Admit(&e))
		} else {
			err = out.Add(&e)
		}
		if err == nil && n%stride == 0 {
			w.Meter.Add(stride)
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	return records.Err()
}
