package task

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/store"
)

// Builder writes a job's ranges as HFiles in a store's stage.
type Builder struct {
	stage store.Stage
	codec hfile.Codec

	mu     sync.Mutex
	tables []store.Table // in the order of the layout
}

// NewBuilder returns a Builder, whose Open is for a Job with this layout.
func NewBuilder(layout *fold.Layout, stage store.Stage, codec hfile.Codec) *Builder {
	b := &Builder{stage: stage, codec: codec}
	for _, t := range layout.Tables {
		table := store.Table{Name: t.Name}
		for _, f := range t.Families {
			table.Families = append(table.Families, store.Family{Name: f.Name, Versioned: f.Versioned})
		}
		b.tables = append(b.tables, table)
	}
	return b
}

// Open starts the files of one range.
func (b *Builder) Open(_ context.Context, r Range) (Output, error) {
	return &rangeFiles{Builder: b, Range: r, families: make([]*familyFile, len(r.Table.Families))}, nil
}

// Tables lists what was built, for the manifest. A table for orphans exists only if there are any.
func (b *Builder) Tables() []store.Table {
	return slices.DeleteFunc(b.tables, func(t store.Table) bool { return t.Ranges == nil })
}

// rangeFiles creates each family's file at its first entry.
type rangeFiles struct {
	*Builder
	Range
	families []*familyFile
}

type familyFile struct {
	store.File
	out     io.WriteCloser
	writer  *hfile.Writer
	encoder *fold.Encoder
}

func (r *rangeFiles) Add(e *fold.Entry) (err error) {
	family := e.Member.Family
	f := r.families[family.Number]
	if f == nil {
		f = &familyFile{File: store.File{Family: family.Name}}
		if f.out, f.Name, err = r.stage.Create(r.Table.Name, family.Name, r.Number); err != nil {
			return err
		}
		f.writer = hfile.NewWriter(f, family.Name, hfile.Options{Codec: r.codec})
		f.encoder, r.families[family.Number] = fold.NewEncoder(family, f.writer), f
	}
	f.Digest.Add(e.PlacedHash())
	return f.encoder.Add(e)
}

func (f *familyFile) Write(p []byte) (int, error) {
	f.Bytes += int64(len(p))
	return f.out.Write(p)
}

func (r *rangeFiles) Finish() error {
	built := store.Range{Start: r.Keys.Start}
	for n, f := range r.families {
		if f == nil {
			continue
		}
		if err := f.encoder.Flush(); err != nil {
			return err
		}
		if err := f.writer.Close(); err != nil {
			return err
		}
		r.families[n], f.Cells = nil, f.writer.Cells()
		if err := f.out.Close(); err != nil {
			return err
		}
		built.Files = append(built.Files, f.File)
	}
	if r.Table.Role == fold.Orphans && r.Of == 1 && built.Files == nil {
		return nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	t := &r.tables[r.Table.Number]
	if t.Ranges == nil {
		t.Ranges = make([]store.Range, r.Of)
	}
	t.Ranges[r.Number] = built
	return nil
}

func (r *rangeFiles) Close() {
	for _, f := range r.families {
		if f != nil {
			_ = f.out.Close() // the range has failed, and the stage will be aborted
		}
	}
}
