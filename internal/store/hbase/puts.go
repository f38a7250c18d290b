package hbase

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowfold/rowfold/cell"
	"github.com/rowfold/rowfold/hfile"
	"github.com/rowfold/rowfold/internal/store/hbase/rpc"
)

const (
	putsAtOnce = 4
	// A request ends at either limit, even inside a row.
	putBytes = 2 << 20
	putCells = 16 << 10
)

// put sends a file's cells as batches of Puts.
func (st *stage) put(ctx context.Context, f file) error {
	var batch cell.Batch
	send := func() error {
		defer batch.Reset()
		err := st.client.Put(ctx, f.table, f.family, &batch)
		if e, ok := errors.AsType[*rpc.Exception](err); ok && (e.Class == "RequestTooBigException" || strings.Contains(e.Message, "exceeds limit")) {
			return tooLarge(f, &batch)
		}
		return err
	}
	err := st.folder.read(f.name, func(block *cell.Batch, _ hfile.Codec) error {
		for i := range block.Len() {
			if batch.Add(block.Cell(i)); len(batch.Data) < putBytes && batch.Len() < putCells {
				continue
			}
			if err := send(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return send()
}

// tooLarge names the largest cell of a batch that a server has refused for the size of a cell.
func tooLarge(f file, batch *cell.Batch) error {
	var largest cell.Cell
	for i := range batch.Len() {
		if c := batch.Cell(i); len(c.Value) > len(largest.Value) {
			largest = c
		}
	}
	return fmt.Errorf("table %s, row %q, column %s:%s: a value of %s is over the cluster's limit for a Put; "+
		"raise hbase.server.keyvalue.maxsize, or leave out --load puts: a bulk load has no such limit",
		f.table, largest.Row, f.family, largest.Qualifier, humanize.IBytes(uint64(len(largest.Value))))
}
