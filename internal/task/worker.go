package task

import (
	"context"
	"fmt"

	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/source"
	"github.com/rowfold/rowfold/shuffle"
)

// worker runs one task at a time, and keeps what tasks reuse.
type worker struct {
	*run
	session         source.Session // nil if the snapshot has too few
	sorted, derived shuffler
	batch           row.Batch
	parents         row.Batch // the row keys of a chunk on the merge path

	digests [][]row.Digest // by table and member
	bytes   int64
}

func newWorker(r *run) *worker {
	w := &worker{run: r, sorted: shuffler{writer: r.sorted.Writer()}, derived: shuffler{writer: r.derived.Writer()}}
	for _, t := range r.Layout.Tables {
		w.digests = append(w.digests, make([]row.Digest, len(t.Members)))
	}
	return w
}

// read runs a query for a member's rows, and hands each to use as an entry.
func (w *worker) read(ctx context.Context, m *fold.Member, q source.Query, use func(*fold.Entry) error) error {
	rows, err := w.session.Read(ctx, q)
	if err != nil {
		return fmt.Errorf("reading %s: %w", m.Source.Name, err)
	}
	keyer, digest := fold.NewKeyer(m), &w.digests[m.Table.Number][m.Number]
	return row.Drain(rows, &w.batch, func(b *row.Batch) error {
		for i := range b.Len() {
			e, err := keyer.Entry(b.Row(i))
			if err != nil {
				return err
			}
			digest.Add(e.Hash)
			if err := use(e); err != nil {
				return err
			}
		}
		w.bytes += int64(len(b.Data))
		w.Meter.Add(b.Len())
		return ctx.Err()
	})
}

// fill opens a range's output, has produce fill it, and finishes it.
func (w *worker) fill(ctx context.Context, r Range, produce func(Output) error) error {
	out, err := w.Open(ctx, r)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := produce(out); err != nil {
		return err
	}
	return out.Finish()
}

// Add takes an entry of a derived table. The lines of an index are counted here, where they begin.
func (w *worker) Add(e *fold.Entry) error {
	if t := e.Member.Table; t.Role == fold.Indexed {
		w.digests[t.Number][0].Add(e.Hash)
	}
	return w.derived.Add(e)
}

// shuffler writes entries to the partitions of their tables.
type shuffler struct {
	writer *shuffle.Writer
	key    []byte
}

func (s *shuffler) Add(e *fold.Entry) error {
	s.key = e.AppendSortKey(s.key[:0])
	return s.writer.AddTo(e.Member.Table.Number, s.key, e.Values)
}
