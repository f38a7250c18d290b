package hfile

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/rowfold/rowfold/cell"
)

// A FAST_DIFF payload is its id:2, the size of its cells if they were not encoded:4, and the cells.
// Each cell says how it differs from the one before:
//
//	flags:1, key length, value length, bytes shared with the last key, the rest of the row and
//	qualifier, the rest of the timestamp, type:1, value
//
// The first cell of a block has its whole key. Lengths are varints, and flags may leave fields out.
// We never leave out lengths or values: Snappy removes those repeats too, and a cell that always
// starts with the same four fields is written and read without a branch.
const (
	fastDiffName = "FAST_DIFF"
	fastDiffID   = 4
	fastDiffHead = 2 + 4

	flagTimestamp   = 0x07 // how many leading bytes of the timestamp are shared
	flagKeyLength   = 0x08
	flagValueLength = 0x10
	flagType        = 0x20
	flagValue       = 0x40

	// shortLength is the limit of a varint of one byte.
	shortLength = 0x80
	// plainLengths is the size of the two lengths before a cell that is not encoded.
	plainLengths = 4 + 4
)

const (
	// A data block is full at dataBlockSize bytes once encoded, or when long keys, which may encode
	// to almost nothing, add up to dataBlockKeys. With its last cell it stays, as a rule, within
	// the 64 KiB for which Snappy is fastest.
	dataBlockSize = 60 << 10
	dataBlockKeys = 256 << 10
)

// encoder builds FAST_DIFF blocks.
type encoder struct {
	family    string
	blockSize int
	last      cell.Cell // without its value; it outlasts the block

	block                []byte
	count                int
	keyBytes, valueBytes int
}

// step is how a cell relates to the last.
type step struct {
	order  int // positive if it sorts after
	newRow bool
	shared int // bytes of the row if that is new, else of the qualifier
}

func (e *encoder) stepTo(c *cell.Cell) step {
	if shared, order := compare(c.Row, e.last.Row); order != 0 {
		return step{order, true, shared}
	}
	shared, order := compare(c.Qualifier, e.last.Qualifier)
	if order == 0 {
		order = cmp.Compare(e.last.Timestamp, c.Timestamp)
	}
	return step{order, false, shared}
}

// compare returns the length of the prefix that a and b share, and their order.
func compare(a, b []byte) (shared, order int) {
	n := min(len(a), len(b))
	for shared+8 <= n && le.Uint64(a[shared:]) == le.Uint64(b[shared:]) {
		shared += 8
	}
	for ; shared < n; shared++ {
		if a[shared] != b[shared] {
			return shared, int(a[shared]) - int(b[shared])
		}
	}
	return shared, len(a) - len(b)
}

func (e *encoder) cells() int { return e.count }

// qualifierAt returns where the qualifier starts in the keys of a row.
func (e *encoder) qualifierAt(row []byte) int { return keyHead + len(row) + len(e.family) }

func (e *encoder) keyLength(c *cell.Cell) int {
	return e.qualifierAt(c.Row) + len(c.Qualifier) + keyTail
}

// full reports whether the block should end before this cell.
func (e *encoder) full(c *cell.Cell) bool {
	return len(e.block) >= e.blockSize || e.keyBytes >= dataBlockKeys && e.keyLength(c) >= shortLength
}

func (e *encoder) add(c *cell.Cell, s step) {
	keyLength := e.keyLength(c)
	out := e.block
	if e.count == 0 {
		out = be.AppendUint32(be.AppendUint16(slices.Grow(out, e.blockSize+columnRoom), fastDiffID), 0)
		out = append(appendLengths(out, 0, keyLength, len(c.Value)), 0)
		out = appendKey(out, c.Row, e.family, c.Qualifier, c.Timestamp)
	} else {
		sameTime := bits.LeadingZeros64(uint64(c.Timestamp^e.last.Timestamp)|1) / 8
		out = appendLengths(out, flagType|byte(sameTime), keyLength, len(c.Value))
		switch {
		case !s.newRow:
			out = append(binary.AppendUvarint(out, uint64(e.qualifierAt(c.Row)+s.shared)), c.Qualifier[s.shared:]...)
		case len(c.Row) == len(e.last.Row):
			out = append(append(binary.AppendUvarint(out, uint64(2+s.shared)), c.Row[s.shared:]...), c.Qualifier...)
		default:
			out = append(append(be.AppendUint16(append(out, 0), uint16(len(c.Row))), c.Row...), c.Qualifier...)
		}
		out = be.AppendUint64(out, uint64(c.Timestamp)<<(8*sameTime))[:len(out)+8-sameTime]
	}
	e.block = append(out, c.Value...)
	e.count, e.keyBytes, e.valueBytes = e.count+1, e.keyBytes+keyLength, e.valueBytes+len(c.Value)
	if s.newRow {
		e.last.Row = append(e.last.Row[:0], c.Row...)
	}
	e.last.Qualifier, e.last.Timestamp = append(e.last.Qualifier[:0], c.Qualifier...), c.Timestamp
}

func appendLengths(dst []byte, flags byte, key, value int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(append(dst, flags), uint64(key)), uint64(value))
}

// payload returns the finished block, which is valid until reset.
func (e *encoder) payload() []byte {
	be.PutUint32(e.block[2:], uint32(e.count*plainLengths+e.keyBytes+e.valueBytes))
	return e.block
}

func (e *encoder) reset() { e.block, e.count, e.keyBytes, e.valueBytes = e.block[:0], 0, 0, 0 }
