package hbase

import (
	"context"
	"errors"

	"github.com/rowfold/rowfold/internal/store"
)

// Amend changes the committed manifest and no cell, under the namespace's lock.
func (s *Store) Amend(ctx context.Context, change func(*store.Manifest)) error {
	locked, err := s.Edit(ctx)
	if err != nil {
		return err
	}
	e := locked.(*edit)
	change(e.old.manifest)
	return errors.Join(e.publish(ctx, e.old.manifest), e.Abort())
}
