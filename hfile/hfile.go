// Package hfile writes and reads version 3 of HBase's file format, with no JVM.
//
// A file holds the cells of one column family, in order:
//
//	data blocks, with leaf index blocks and Bloom filter chunks among them
//	intermediate index blocks, if the root would be too large without them
//	root index, meta index, file info, Bloom filter index
//	trailer
//
// The writer uses the FAST_DIFF encoding and a row Bloom filter, and its files are ready for HBase's
// bulk load. The reader also takes unencoded blocks, tags and sequence numbers, as HBase writes them.
package hfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

var (
	// ErrOrder is the writer's refusal of a cell that does not sort after the one before it.
	ErrOrder = errors.New("cells out of order")
	// ErrDamaged is the reader's refusal of bytes that fail a checksum or break the format.
	ErrDamaged = errors.New("damaged HFile")
)

// Limits of a cell.
const (
	MaxRow       = math.MaxInt16     // bytes in a row key
	MaxFamily    = math.MaxInt8      // bytes in a family's name
	MaxQualifier = 1 << 20           // bytes in a qualifier
	MaxValue     = 1 << 30           // bytes in a value
	MaxTimestamp = math.MaxInt64 - 1 // HBase takes the next for "now"
)

// A key is rowLength:2, row, familyLength:1, family, qualifier, timestamp:8, type:1.
const (
	keyHead = 2 + 1
	keyTail = 8 + 1
	typePut = 4
)

var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func appendKey(dst, row []byte, family string, qualifier []byte, timestamp int64) []byte {
	dst = append(be.AppendUint16(dst, uint16(len(row))), row...)
	dst = append(append(dst, byte(len(family))), family...)
	return append(be.AppendUint64(append(dst, qualifier...), uint64(timestamp)), typePut)
}

// rowOf returns the row of a key, and whether the key is long enough to have one.
func rowOf(key []byte) ([]byte, bool) {
	in := input{data: key}
	row := in.take(in.uint16())
	return row, !in.short
}
