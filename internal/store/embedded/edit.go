package embedded

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/store"
)

// edit is a stage that keeps the files without changes, and writes the others again.
type edit struct {
	store.Stage
	old store.Reader
}

func (f *folder) Edit(ctx context.Context) (store.Edit, error) {
	if _, err := f.manifest(); err != nil {
		return nil, err
	}
	stage, err := f.Stage(ctx, true)
	if err != nil {
		return nil, err
	}
	old, err := f.Open(ctx)
	if err != nil {
		return nil, errors.Join(err, stage.Abort())
	}
	return &edit{stage, old}, nil
}

func (e *edit) Reader() store.Reader { return e.old }

func (e *edit) InPlace() bool { return false }

func (e *edit) Apply(ctx context.Context, next *store.Manifest, changes store.Changes) (store.Reader, error) {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range next.Tables {
		for n, r := range t.Ranges {
			for i, f := range r.Files {
				if slices.ContainsFunc(next.Unsettled, func(s store.Stretch) bool {
					return s.Table == t.Name && s.Family == f.Family && s.Keys.Overlaps(t.Keys(n))
				}) {
					group.Go(func() error { return e.rewrite(running, &t, n, &r.Files[i], changes) })
				}
			}
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	settled := *next
	settled.Unsettled = nil
	return e.Load(ctx, &settled)
}

// rewrite merges a file of range number n with its changes.
func (e *edit) rewrite(ctx context.Context, t *store.Table, n int, f *store.File, changes store.Changes) error {
	next, stop := iter.Pull2(changes(t.Name, f.Family, t.Keys(n)))
	defer stop()
	change, changeErr, more := next()
	return store.WriteFile(ctx, e, t.Name, n, f, hfile.Codec(e.old.Manifest().Codec), func(out *hfile.Writer) error {
		// upTo applies the changes up to an old cell, or all for nil, and reports whether one has replaced it.
		upTo := func(old *cell.Cell) (replaced bool, err error) {
			for ; more && changeErr == nil && err == nil; change, changeErr, more = next() {
				if old != nil {
					order := cell.Compare(change.Cell, *old)
					if order > 0 {
						break
					}
					replaced = order == 0
				}
				if !change.Delete {
					err = out.Append(change.Cell)
				}
			}
			return replaced, errors.Join(err, changeErr)
		}
		if e.old.Manifest().Table(t.Name) != nil {
			err := store.EachCell(ctx, e.old, t.Name, f.Family, t.Keys(n), func(old cell.Cell) error {
				if replaced, err := upTo(&old); replaced || err != nil {
					return err
				}
				return out.Append(old)
			})
			if err != nil {
				return err
			}
		}
		_, err := upTo(nil)
		return err
	})
}
