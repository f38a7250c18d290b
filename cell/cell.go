// Package cell holds the cells of a wide-column store, in batches that are reused.
package cell

import (
	"bytes"
	"cmp"
)

// Cell is one value of one column family.
type Cell struct {
	Row       []byte
	Qualifier []byte
	Timestamp int64
	Value     []byte
}

// Compare orders cells as HBase does: by row, by qualifier, and newest first.
func Compare(a, b Cell) int {
	return cmp.Or(bytes.Compare(a.Row, b.Row), bytes.Compare(a.Qualifier, b.Qualifier), cmp.Compare(b.Timestamp, a.Timestamp))
}

// Span is a stretch of a batch's Data.
type Span struct{ Start, End uint32 }

// Ref is a cell within a batch. It holds no pointer, so a batch costs the garbage collector nothing.
type Ref struct {
	Row, Qualifier, Value Span
	Timestamp             int64
}

// Batch is a run of cells of one family, in order. Data is an arena, such as a file's block or a
// server's reply, and may hold other bytes between the cells. Cells of one row should share one Row
// span, which spares readers a comparison.
type Batch struct {
	Data []byte
	Refs []Ref
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Data, b.Refs = b.Data[:0], b.Refs[:0] }

// Len returns the number of cells.
func (b *Batch) Len() int { return len(b.Refs) }

// Bytes returns the bytes of a span.
func (b *Batch) Bytes(s Span) []byte { return b.Data[s.Start:s.End] }

// Cell returns cell i, which is valid until the batch changes.
func (b *Batch) Cell(i int) Cell {
	r := &b.Refs[i]
	return Cell{Row: b.Bytes(r.Row), Qualifier: b.Bytes(r.Qualifier), Timestamp: r.Timestamp, Value: b.Bytes(r.Value)}
}

// Add copies a cell into the batch.
func (b *Batch) Add(c Cell) {
	ref := Ref{Timestamp: c.Timestamp}
	if n := len(b.Refs); n > 0 && bytes.Equal(b.Bytes(b.Refs[n-1].Row), c.Row) {
		ref.Row = b.Refs[n-1].Row
	} else {
		ref.Row = b.put(c.Row)
	}
	ref.Qualifier, ref.Value = b.put(c.Qualifier), b.put(c.Value)
	b.Refs = append(b.Refs, ref)
}

func (b *Batch) put(data []byte) Span {
	start := len(b.Data)
	b.Data = append(b.Data, data...)
	return Span{uint32(start), uint32(len(b.Data))}
}

// Scanner is a stream of the cells of one family, in order. A row may go on in the next batch.
type Scanner interface {
	// Read replaces the contents of b with one or more cells, or returns io.EOF after the last cell.
	Read(b *Batch) error
	Close() error
}
