package hbase

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/internal/store"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

const (
	catalogName   = "_rowfold"
	catalogFamily = "c"
	stateRow      = "state"
	chunkBytes    = 1 << 20 // of a manifest in one cell, well below the servers' limit
)

// catalog is rowfold's own table in a namespace. It has a row for the state and one for each manifest.
type catalog struct {
	client *rpc.Client
	table  rpc.Table
}

// state is one cell, so that it changes in one step. Runs are named by random identifiers.
type state struct {
	Revision int64 `json:"revision"`
	// Manifest is the run whose data is committed.
	Manifest string `json:"manifest,omitempty"`
	// Edition names that run's manifest, once a sync has changed it.
	Edition string `json:"edition,omitempty"`
	// Swapping is set while that run's snapshots take the place of the old tables.
	Swapping bool `json:"swapping,omitempty"`
	// Owner is the process that holds the lock.
	Owner string `json:"owner,omitempty"`

	// What is yet to be settled: a run, and the run that it has replaced.
	Run      string `json:"run,omitempty"`
	Replaced string `json:"replaced,omitempty"`
	// Where staged files are: under a bulk load token, or in the local folder that a run has made for Puts.
	Token string `json:"token,omitempty"`
	Local string `json:"local,omitempty"`

	stored []byte
}

// row returns the values in a row, in the order of their qualifiers.
func (c catalog) row(ctx context.Context, key string) (values []byte, err error) {
	rows, err := c.client.Get(ctx, rpc.Get{Table: c.table, Families: []string{catalogFamily}}, [][]byte{[]byte(key)})
	if err != nil {
		return nil, err
	}
	for i, cells := 0, rows[0][catalogFamily]; cells != nil && i < cells.Len(); i++ {
		values = append(values, cells.Cell(i).Value...)
	}
	return values, nil
}

// state reads the state, which is empty where there is no catalog.
func (c catalog) state(ctx context.Context) (now state, err error) {
	now.stored, err = c.row(ctx, stateRow)
	if errors.Is(err, rpc.ErrTableNotFound) {
		return state{}, nil
	}
	if err != nil || now.stored == nil {
		return now, err
	}
	if err := json.Unmarshal(now.stored, &now); err != nil {
		return now, fmt.Errorf("%w: row %s of %s: %w", store.ErrDamaged, stateRow, c.table, err)
	}
	return now, nil
}

// write stores a changed state, unless the stored one has changed since it was read.
func (c catalog) write(ctx context.Context, next state) (bool, error) {
	next.Revision++
	value, err := json.Marshal(next)
	if err != nil {
		return false, err
	}
	// The revision is the timestamp, because the servers' clocks may differ.
	put := cell.Cell{Row: []byte(stateRow), Qualifier: []byte("json"), Timestamp: next.Revision, Value: value}
	return c.client.PutIf(ctx, c.table, catalogFamily, put, next.stored)
}

func (s state) manifestRow() string { return "manifest#" + s.Manifest + "#" + s.Edition }

func (c catalog) manifest(ctx context.Context, of state) (*store.Manifest, error) {
	data, err := c.row(ctx, of.manifestRow())
	if err != nil {
		return nil, err
	}
	return store.DecodeManifest(data)
}

func (c catalog) putManifest(ctx context.Context, of state, m *store.Manifest) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	var batch cell.Batch
	for n, chunk := range slices.Collect(slices.Chunk(data, chunkBytes)) {
		batch.Reset()
		batch.Add(cell.Cell{Row: []byte(of.manifestRow()), Qualifier: fmt.Appendf(nil, "%06d", n), Timestamp: 1, Value: chunk})
		if err := c.client.Put(ctx, c.table, catalogFamily, &batch, rpc.Logged); err != nil {
			return err
		}
	}
	return nil
}

// deleteManifests removes all editions of a run's manifest, except that of a state.
func (c catalog) deleteManifests(ctx context.Context, run string, except state) error {
	first := state{Manifest: run}.manifestRow()
	scanner := c.client.Scan(ctx, rpc.Scan{Table: c.table, Family: catalogFamily, Start: []byte(first), Stop: []byte(first + "~")})
	return store.Drain(scanner, func(chunk cell.Cell) error {
		if string(chunk.Row) == except.manifestRow() {
			return nil
		}
		return c.client.Delete(ctx, c.table, catalogFamily, chunk.Row)
	})
}
