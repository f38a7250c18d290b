package hbase

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

// edit changes the live tables. It first commits a manifest that marks what it will touch as unsettled,
// so the next sync can tell what a killed one has left from what an application has written.
type edit struct {
	*Store
	lock *lock
	run  string // that made the tables
	old  *reader
	next *store.Manifest
	over bool
}

// Edit takes the namespace's lock, after settling what a killed run has left.
func (s *Store) Edit(ctx context.Context) (store.Edit, error) {
	if now, err := s.catalog.state(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", s.address, err)
	} else if now.Manifest == "" {
		return nil, s.notLoaded(now)
	}
	l, err := s.lock(context.WithoutCancel(ctx), newRun())
	if err != nil {
		return nil, err
	}
	e := &edit{Store: s, lock: l}
	now, err := s.settle(ctx, l)
	if err == nil {
		err = s.discardFiles(ctx, l, now)
	}
	if err != nil {
		return nil, errors.Join(err, e.Abort())
	}
	m, err := s.catalog.manifest(ctx, now)
	if err != nil {
		return nil, errors.Join(err, e.Abort())
	}
	e.run, e.old = now.Manifest, newReader(s.client, m, s.Tables(m))
	return e, nil
}

func (e *edit) Reader() store.Reader { return e.old }

func (e *edit) InPlace() bool { return true }

func (e *edit) Apply(ctx context.Context, next *store.Manifest, changes store.Changes) (store.Reader, error) {
	if err := e.createNew(ctx, next); err != nil {
		return nil, err
	}
	if err := e.publish(ctx, next); err != nil {
		return nil, err
	}
	var files []file
	for _, t := range next.Tables {
		for n := range t.Ranges {
			for _, f := range t.Families {
				files = append(files, file{table: e.table(t.Name), family: f.Name, keys: t.Keys(n)})
			}
		}
	}
	if err := each(ctx, atOnce, files, func(ctx context.Context, f file) error {
		versioned := slices.Contains(next.Table(f.table.Name).Families, store.Family{Name: f.family, Versioned: true})
		return e.send(ctx, f, versioned, changes)
	}); err != nil {
		return nil, err
	}
	e.next = next
	return newReader(e.client, next, e.Tables(next)), nil
}

// createNew makes the tables that are new in a manifest, unless a killed sync has.
func (e *edit) createNew(ctx context.Context, next *store.Manifest) error {
	for _, t := range next.Tables {
		if e.old.manifest.Table(t.Name) != nil {
			continue
		}
		tables, err := e.list(ctx)
		if err == nil {
			err = e.refuseForeign(tables, t.Name)
		}
		if err == nil && tables[t.Name] == "" {
			err = (&stage{Store: e.Store, run: e.run}).createTable(ctx, t, next.Codec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send applies the changes to one family of a range. Ordinary cells get the servers' time, so that they
// win over whatever was written or deleted before.
func (e *edit) send(ctx context.Context, f file, versioned bool, changes store.Changes) error {
	var puts, deletes cell.Batch
	flush := func() error {
		if puts.Len()+deletes.Len() == 0 {
			return nil
		}
		if _, err := e.lock.check(ctx); err != nil {
			return err
		}
		defer deletes.Reset()
		if err := e.client.DeleteCells(ctx, f.table, f.family, &deletes); err != nil {
			return err
		}
		return e.putBatch(ctx, f, &puts, rpc.Logged)
	}
	for change, err := range changes(f.table.Name, f.family, f.keys) {
		if err != nil {
			return err
		}
		all := cell.Cell{Row: change.Row, Qualifier: change.Qualifier, Timestamp: rpc.Now}
		switch {
		case change.Delete && change.Version:
			deletes.Add(change.Cell)
		case change.Delete:
			deletes.Add(all)
		case change.Version:
			puts.Add(change.Cell)
		case versioned: // the family keeps every version, and there a delete does not hide a later put
			deletes.Add(all)
			puts.Add(change.Cell)
		default:
			all.Value = change.Value
			puts.Add(all)
		}
		if isFull(&puts) || isFull(&deletes) {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// publish makes m the committed run's manifest, in one step.
func (e *edit) publish(ctx context.Context, m *store.Manifest) error {
	edition := state{Manifest: e.run, Edition: newRun()}
	if err := e.catalog.putManifest(ctx, edition, m); err != nil {
		return err
	}
	if _, err := e.lock.update(context.WithoutCancel(ctx), func(now *state) { now.Edition = edition.Edition }); err != nil {
		return err
	}
	return e.catalog.deleteManifests(ctx, e.run, edition)
}

func (e *edit) Commit(ctx context.Context) error {
	if e.next == nil || e.over {
		return errors.New("nothing is applied that could be committed")
	}
	settled := *e.next
	settled.Unsettled = nil
	if err := e.publish(ctx, &settled); err != nil {
		return err
	}
	return e.Abort()
}

func (e *edit) Abort() error {
	if e.over {
		return nil
	}
	e.over = true
	if err := e.lock.release(e.life); err != nil {
		return fmt.Errorf("unlocking %s: %w", e.address, err)
	}
	return nil
}
