package hbase

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

// reader reads through the region servers.
type reader struct {
	client   *rpc.Client
	manifest *store.Manifest
	tables   atomic.Pointer[map[string]rpc.Table] // by their names in the manifest
}

func newReader(client *rpc.Client, m *store.Manifest, tables map[string]rpc.Table) *reader {
	r := &reader{client: client, manifest: m}
	r.use(tables)
	return r
}

func (r *reader) use(tables map[string]rpc.Table) { r.tables.Store(&tables) }

func (r *reader) Manifest() *store.Manifest { return r.manifest }

func (r *reader) Close() error { return nil }

func (r *reader) find(name string) (rpc.Table, []store.Family, error) {
	table := r.manifest.Table(name)
	if table == nil {
		return rpc.Table{}, nil, fmt.Errorf("the store has no table %q", name)
	}
	return (*r.tables.Load())[name], table.Families, nil
}

func (r *reader) Scan(ctx context.Context, name, family string, keys store.KeyRange) (cell.Scanner, error) {
	table, families, err := r.find(name)
	if err != nil {
		return nil, err
	}
	n := slices.IndexFunc(families, func(f store.Family) bool { return f.Name == family })
	if n < 0 {
		return nil, fmt.Errorf("table %s has no family %q", name, family)
	}
	return r.client.Scan(ctx, rpc.Scan{Table: table, Family: family, Start: keys.Start, Stop: keys.Stop, AllVersions: families[n].Versioned}), nil
}

func (r *reader) Get(ctx context.Context, name string, keys [][]byte) ([]store.Row, error) {
	table, families, err := r.find(name)
	if err != nil {
		return nil, err
	}
	get := rpc.Get{Table: table}
	for _, family := range families {
		get.Families, get.AllVersions = append(get.Families, family.Name), get.AllVersions || family.Versioned
	}
	illegal := func(key []byte) bool { return len(key) == 0 || len(key) > hfile.MaxRow }
	found, err := r.client.Get(ctx, get, slices.DeleteFunc(slices.Clone(keys), illegal))
	if err != nil {
		return nil, err
	}
	rows := make([]store.Row, len(keys))
	for i, key := range keys {
		if illegal(key) {
			rows[i] = store.Row{}
			continue
		}
		rows[i], found = store.Row(found[0]), found[1:]
		for _, family := range families {
			if batch := rows[i][family.Name]; batch != nil && get.AllVersions && !family.Versioned {
				keepNewest(batch)
			}
		}
	}
	return rows, nil
}

// keepNewest drops the older versions from a row of a family whose VERSIONS somebody has raised.
func keepNewest(row *cell.Batch) {
	row.Refs = slices.CompactFunc(row.Refs, func(a, b cell.Ref) bool { return bytes.Equal(row.Bytes(a.Qualifier), row.Bytes(b.Qualifier)) })
}
