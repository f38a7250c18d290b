// Package verify proves that a store holds its source's rows: by digests, or row by row.
package verify

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/fold"
	"github.com/rowfold/rowfold/internal/progress"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/unfold"
)

// ReadBack reads every cell through a store's own read path and unfolds it. Each range must have the
// digest that it was written with, and each source table the one that was taken before folding.
func ReadBack(ctx context.Context, r store.Reader, layout *fold.Layout, workers int, meter *progress.Meter) error {
	manifest := r.Manifest()
	meter.Begin("verify", manifest.Entries())

	var mu sync.Mutex
	found := map[string]row.Digest{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, t := range layout.Tables {
		stored := manifest.Table(t.Name)
		if stored == nil {
			continue // if it had rows, they are missed below
		}
		for _, f := range slices.Backward(t.Families) { // children first, as they are the longer tasks
			for n := range stored.Ranges {
				group.Go(func() error {
					members, err := readRange(ctx, r, stored, n, f, meter)
					mu.Lock()
					defer mu.Unlock()
					for i, digest := range members {
						digest.Merge(found[t.Members[i].Origin()])
						found[t.Members[i].Origin()] = digest
					}
					return err
				})
			}
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for origin, want := range manifest.Rows {
		if got := found[origin]; got != want {
			return mismatch(origin, got, want)
		}
	}
	return nil
}

// readRange checks one family of one range, and returns the digests of the table's members in it.
func readRange(ctx context.Context, r store.Reader, t *store.Table, n int, f *fold.Family, meter *progress.Meter) ([]row.Digest, error) {
	const stride = 1024 // rows between looks at the context
	where := fmt.Sprintf("range %d of %s:%s", n, t.Name, f.Name)
	decoder, err := unfold.Open(ctx, r, f, t.Keys(n))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	decoder.Stray = func(c cell.Cell) error {
		return fmt.Errorf("verification failed: %s has the cell %q in row %q, which was not written", where, c.Qualifier, c.Row)
	}
	members := make([]row.Digest, len(f.Members[0].Table.Members))
	var got, want row.Digest
	for {
		e, err := decoder.Next()
		if err != nil {
			return nil, err
		}
		if e == nil {
			break
		}
		members[e.Member.Number].Add(e.Hash)
		if got.Add(e.PlacedHash()); got.Count%stride == 0 {
			meter.Add(stride)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	for _, file := range t.Ranges[n].Files {
		if file.Family == f.Name {
			want = file.Digest
		}
	}
	if got != want {
		return nil, mismatch(where, got, want)
	}
	return members, nil
}

func mismatch(where string, got, want row.Digest) error {
	if got.Count != want.Count {
		return fmt.Errorf("verification failed: %s reads back with %d rows instead of %d", where, got.Count, want.Count)
	}
	return fmt.Errorf("verification failed: the %d rows of %s read back with other values or keys than they had", got.Count, where)
}
