package rpc

import (
	"bytes"
	"encoding/binary"

	"github.com/rowfold/rowfold/cell"
)

// A cell block is a run of cells in KeyValueCodec's layout:
//
//	size:4 keySize:4 valueSize:4 | rowSize:2 row familySize:1 family qualifier timestamp:8 type:1 | value
const (
	sizesBytes    = 12
	keyOverhead   = 2 + 1 + 8 + 1
	putType       = 4
	deleteVersion = 8
	deleteColumn  = 12
	deleteFamily  = 14
)

// appendCell adds a cell of the given type to a cell block.
func appendCell(block []byte, family string, c cell.Cell, kind byte) []byte {
	key := keyOverhead + len(c.Row) + len(family) + len(c.Qualifier)
	block = binary.BigEndian.AppendUint32(block, uint32(8+key+len(c.Value)))
	block = binary.BigEndian.AppendUint32(block, uint32(key))
	block = binary.BigEndian.AppendUint32(block, uint32(len(c.Value)))
	block = append(binary.BigEndian.AppendUint16(block, uint16(len(c.Row))), c.Row...)
	block = append(append(block, byte(len(family))), family...)
	block = binary.BigEndian.AppendUint64(append(block, c.Qualifier...), uint64(c.Timestamp))
	return append(append(block, kind), c.Value...)
}

// parseCell points ref at the cell that starts at data[at], and returns where the next one starts, or
// -1 if the cell is malformed.
func parseCell(data []byte, at int, ref *cell.Ref) (next int) {
	if len(data)-at < sizesBytes+keyOverhead {
		return -1
	}
	sizes := data[at : at+sizesBytes+2]
	row := at + sizesBytes + 2
	rowEnd := row + int(binary.BigEndian.Uint16(sizes[12:]))
	value := at + sizesBytes + int(binary.BigEndian.Uint32(sizes[4:]))
	valueEnd := value + int(binary.BigEndian.Uint32(sizes[8:]))
	next = at + 4 + int(binary.BigEndian.Uint32(sizes))
	timestamp := value - 9
	if next > len(data) || valueEnd > next || rowEnd >= timestamp {
		return -1
	}
	qualifier := rowEnd + 1 + int(data[rowEnd])
	if qualifier > timestamp {
		return -1
	}
	ref.Row = cell.Span{Start: uint32(row), End: uint32(rowEnd)}
	ref.Qualifier = cell.Span{Start: uint32(qualifier), End: uint32(timestamp)}
	ref.Value = cell.Span{Start: uint32(value), End: uint32(valueEnd)}
	ref.Timestamp = int64(binary.BigEndian.Uint64(data[timestamp:]))
	return next
}

// parseBatch makes a batch of a reply with cells of one family. The reply's frame becomes its arena.
func parseBatch(r reply, b *cell.Batch) error {
	b.Data, b.Refs = r.frame, b.Refs[:0]
	var row cell.Span
	for at := r.cellsAt; at < len(b.Data); {
		b.Refs = append(b.Refs, cell.Ref{})
		ref := &b.Refs[len(b.Refs)-1]
		if at = parseCell(b.Data, at, ref); at < 0 {
			b.Refs = b.Refs[:0]
			return errMalformed
		}
		if bytes.Equal(b.Bytes(ref.Row), b.Bytes(row)) {
			ref.Row = row
		}
		row = ref.Row
	}
	return nil
}

// takeRow takes the next count cells of a reply, which make one row. The batches share the frame.
func (r *reply) takeRow(count int64) (Row, error) {
	row := Row{}
	var batch *cell.Batch
	var family []byte
	for range count {
		var ref cell.Ref
		if r.cellsAt = parseCell(r.frame, r.cellsAt, &ref); r.cellsAt < 0 {
			return nil, errMalformed
		}
		if name := r.frame[ref.Row.End+1 : ref.Qualifier.Start]; batch == nil || !bytes.Equal(name, family) {
			family, batch = name, &cell.Batch{Data: r.frame[:len(r.frame):len(r.frame)]}
			row[string(family)] = batch
		} else {
			ref.Row = batch.Refs[0].Row
		}
		batch.Refs = append(batch.Refs, ref)
	}
	return row, nil
}
