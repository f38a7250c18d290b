package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/rowfold/rowfold/cell"
)

// maxBlockKeys bounds the keys that are rebuilt from one block, as four bytes can stand for a long one.
const maxBlockKeys = 64 << 20

var (
	errCells   = errors.New("malformed cells")
	errDeletes = fmt.Errorf("%w: the HFile has delete markers; run a major compaction first", errors.ErrUnsupported)
)

// layout is how a file's data blocks hold their cells.
type layout struct {
	encoded  bool // as FAST_DIFF
	tags     bool // follow each value
	sequence bool // numbers follow the tags
}

func (l layout) kind() kind {
	if l.encoded {
		return encodedData
	}
	return plainData
}

// decode takes a batch whose Data is a block's payload, and sets its Refs to the block's cells.
func (l layout) decode(b *cell.Batch) error {
	d := decoder{layout: l, in: input{data: b.Data}, batch: b}
	b.Refs = b.Refs[:0]
	if l.encoded && (d.in.uint16() != fastDiffID || d.in.int32() < 0) {
		return errCells
	}
	for d.in.left() > 0 {
		if l.encoded {
			d.encodedCell()
		} else {
			d.plainCell()
		}
		switch {
		case d.in.short || len(b.Data)-len(d.in.data) > maxBlockKeys:
			return errCells
		case d.cellType != typePut:
			return errDeletes
		}
		b.Refs = append(b.Refs, d.last)
		if l == (layout{encoded: true}) {
			d.shortCells()
		}
	}
	if len(b.Refs) == 0 {
		return errCells
	}
	return nil
}

// decoder reads one block. Values stay where they are, and rebuilt keys go after the block in Data.
type decoder struct {
	layout
	in    input
	batch *cell.Batch

	last     cell.Ref
	family   int // its length
	cellType byte
}

func size(s cell.Span) int { return int(s.End - s.Start) }

// span takes n bytes of the block.
func (d *decoder) span(n int) cell.Span {
	start := d.in.at
	d.in.take(n)
	return cell.Span{Start: uint32(start), End: uint32(d.in.at)}
}

// rebuild makes n bytes from the first shared of old and, for the rest, the block.
func (d *decoder) rebuild(old cell.Span, shared, n int) cell.Span {
	switch {
	case shared == 0:
		return d.span(n)
	case shared < 0 || shared > size(old):
		return d.span(-1)
	case shared == n:
		return cell.Span{Start: old.Start, End: old.Start + uint32(n)}
	}
	b := d.batch
	start := len(b.Data)
	b.Data = append(append(b.Data, b.Bytes(old)[:shared]...), d.in.take(n-shared)...)
	return cell.Span{Start: uint32(start), End: uint32(len(b.Data))}
}

// qualifierAt returns where the qualifier starts in the keys of the current row.
func (d *decoder) qualifierAt() int { return keyHead + size(d.last.Row) + d.family }

func (d *decoder) wholeKey(length int) {
	if row := d.span(d.in.uint16()); !bytes.Equal(d.batch.Bytes(row), d.batch.Bytes(d.last.Row)) {
		d.last.Row = row
	}
	d.family = len(d.in.take(int(d.in.byte())))
	d.last.Qualifier = d.span(length - d.qualifierAt() - keyTail)
	d.last.Timestamp, d.cellType = d.in.int64(), d.in.byte()
}

func (d *decoder) plainCell() {
	keyLength, valueLength := d.in.int32(), d.in.int32()
	d.wholeKey(keyLength)
	d.last.Value = d.span(valueLength)
	if d.tags {
		d.in.take(d.in.uint16())
	}
	if d.sequence {
		d.in.vint()
	}
}

func (d *decoder) encodedCell() {
	in, last := &d.in, &d.last
	flags := in.byte()
	keyLength, valueLength := d.qualifierAt()+size(last.Qualifier)+keyTail, size(last.Value)
	if flags&flagKeyLength == 0 {
		keyLength = in.varint()
	}
	if flags&flagValueLength == 0 {
		valueLength = in.varint()
	}
	if shared := in.varint(); len(d.batch.Refs) == 0 {
		d.wholeKey(keyLength)
	} else {
		d.changedKey(flags, keyLength, shared)
	}
	if flags&flagValue == 0 {
		last.Value = d.span(valueLength)
	}
	if d.tags {
		in.take(in.varint())
	}
	if d.sequence {
		in.vint()
	}
}

func (d *decoder) changedKey(flags byte, length, shared int) {
	in, last := &d.in, &d.last
	rowLength, inQualifier := size(last.Row), 0
	switch {
	case shared < 2:
		last.Row = d.span(rowLength&0xff00*shared | int(in.number(2-shared)))
	case shared < 2+rowLength:
		last.Row = d.rebuild(last.Row, shared-2, rowLength)
	default:
		inQualifier = shared - d.qualifierAt()
	}
	last.Qualifier = d.rebuild(last.Qualifier, inQualifier, length-d.qualifierAt()-keyTail)
	changed := 8 - int(flags&flagTimestamp)
	last.Timestamp = last.Timestamp>>(8*changed)<<(8*changed) | int64(in.number(changed))
	if flags&flagType == 0 {
		d.cellType = in.byte()
	}
}

// shortCells decodes, in moves of a fixed size, the run of cells that our writer makes of most of a
// row: short ones that differ from the last in no more than qualifier, value and the timestamp's last byte.
func (d *decoder) shortCells() {
	const room = 2 * shortLength
	b := d.batch
	b.Data, b.Refs = slices.Grow(b.Data, 64*room), slices.Grow(b.Refs, 256)
	data, refs := b.Data[:cap(b.Data)], b.Refs[len(b.Refs):cap(b.Refs)]
	at, end, free := d.in.at, len(d.in.data), len(b.Data)
	row, old, oldLength := d.last.Row, int(d.last.Qualifier.Start), size(d.last.Qualifier)
	qualifierAt, timestamp := d.qualifierAt(), d.last.Timestamp&^0xff
	n := 0
	for ; n < len(refs) && free+room <= len(data); n++ {
		in := (*[room]byte)(data[at:])
		head := le.Uint32(in[:])
		length, valueLength, shared := int(head>>8&0x7f)-qualifierAt-keyTail, int(head>>16&0x7f), int(head>>24)-qualifierAt
		rest := length - shared
		next := at + 4 + rest + 1 + valueLength
		if head&0x808080ff != flagType|flagTimestamp || uint(shared) > uint(oldLength) || uint(rest) > 32 || shared > 64 || next > end {
			break
		}
		out, from := (*[room]byte)(data[free:]), (*[64]byte)(data[old:])
		move32(out[:], from[:])
		if shared > 32 {
			move32(out[32:], from[32:])
		}
		move32(out[uint8(shared)&0x7f:], in[4:])
		refs[n] = cell.Ref{
			Row:       row,
			Qualifier: cell.Span{Start: uint32(free), End: uint32(free + length)},
			Value:     cell.Span{Start: uint32(next - valueLength), End: uint32(next)},
			Timestamp: timestamp | int64(in[4+rest]),
		}
		at, old, oldLength, free = next, free, length, free+length
	}
	if n > 0 {
		b.Data, b.Refs, d.in.at, d.last = data[:free], b.Refs[:len(b.Refs)+n], at, refs[n-1]
	}
}
