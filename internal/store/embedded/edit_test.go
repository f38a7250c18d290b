package embedded_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fsys"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/embedded"
	"github.com/rowfold/rowfold/internal/store/storetest"
)

// failingFrom returns a store in which each file operation fails from the nth on, and whether that was reached.
func failingFrom(dir string, n int) (_ store.Store, reached func() bool) {
	var steps atomic.Int32
	return embedded.New(hooked{fsys.Local(), func(string, string) error {
		if int(steps.Add(1)) >= n {
			return syscall.EIO
		}
		return nil
	}}, dir), func() bool { return int(steps.Load()) >= n }
}

// put syncs one cell into the table "kept".
func put(ctx context.Context, s store.Store, c cell.Cell) (err error) {
	edit, err := s.Edit(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, edit.Abort()) }()
	encoded, _ := edit.Reader().Manifest().Encode()
	next, err := store.DecodeManifest(encoded)
	if err != nil {
		return err
	}
	next.Unsettled = []store.Stretch{{Table: "kept", Family: "plain"}}
	if _, err := edit.Apply(ctx, next, func(string, string, store.KeyRange) iter.Seq2[store.Change, error] {
		return func(yield func(store.Change, error) bool) { yield(store.Change{Cell: c}, nil) }
	}); err != nil {
		return err
	}
	return edit.Commit(ctx)
}

func TestEditFailsAtEachStep(t *testing.T) {
	t.Parallel()
	edited := []storetest.Table{storetest.Small("kept", "old"), before[1]}
	changed := &edited[0].Families["plain"][0]
	changed.Value = []byte("new")
	for n := 1; ; n++ {
		old, dir := source(t, before...)
		failing, reached := failingFrom(dir, n)
		err := put(t.Context(), failing, *changed)
		now := storetest.Open(t, local(dir))
		if slices.Equal(now.Manifest().Table("kept").Ranges[0].Files, old.Manifest().Table("kept").Ranges[0].Files) {
			if storetest.Holds(t, now, before...); err == nil {
				t.Fatalf("a failure at step %d went unreported", n)
			}
		} else {
			storetest.Holds(t, now, edited...)
		}
		must(t, put(t.Context(), local(dir), *changed))
		storetest.Holds(t, storetest.Open(t, local(dir)), edited...)
		if wantTidy(t, dir); !reached() {
			return
		}
	}
}

// Whatever a run with a failing disk leaves as a checkpoint, the next one can commit.
func TestCheckpointsFailAtEachStep(t *testing.T) {
	t.Parallel()
	from, _ := source(t, after...)
	inheritances := 0
	for n := 1; ; n++ {
		dir := localAddress(t)
		failing, reached := failingFrom(dir, n)
		var staged *store.Manifest
		if stage, err := failing.Stage(t.Context(), false); err == nil {
			if staged, err = store.Copy(t.Context(), from, stage); err == nil {
				for _, table := range staged.Tables {
					must(t, stage.Checkpoint(store.Checkpoint{Table: table.Name, Files: table.Ranges[0].Files}))
				}
			}
			_ = stage.Abort() // it cannot remove anything either
		}
		heir, err := local(dir).Stage(t.Context(), false)
		must(t, err)
		m, err := store.Copy(t.Context(), from, heir)
		must(t, err)
		for _, c := range heir.Inherited() {
			m.Table(c.Table).Ranges[0].Files, inheritances = c.Files, inheritances+1
		}
		_, err = heir.Load(t.Context(), m)
		must(t, errors.Join(err, heir.Commit(t.Context())))
		storetest.Holds(t, storetest.Open(t, local(dir)), after...)
		if wantTidy(t, dir); !reached() {
			break
		}
	}
	if inheritances == 0 {
		t.Error("no checkpoint was ever inherited")
	}
}
