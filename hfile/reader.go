package hfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowfold/rowfold/cell"
)

const (
	// tailSize is what Open reads first: the trailer and, as a rule, all else that it needs.
	tailSize = 32 << 10
	// maxOpenSize bounds the root index, file info and Bloom index, which HBase too keeps in memory.
	maxOpenSize = 256 << 20
	// maxRowSize bounds what Get gathers, as HBase bounds a Get.
	maxRowSize = 2 << 30
)

// Reader reads one file, and checks each block as it does. It is safe for concurrent use.
type Reader struct {
	file    io.ReaderAt
	trailer trailer
	codec   Codec
	layout  layout
	root    index
	bloom   bloom
	lastRow []byte

	// tail is the end of the file, from tailAt. It is all of a small one.
	tail   []byte
	tailAt int64

	// Reads of nearby rows need the same leaf and Bloom chunk, so the last of each is kept.
	leaf  atomic.Pointer[loaded[index]]
	chunk atomic.Pointer[loaded[[]byte]]
}

type loaded[T any] struct {
	from  extent
	value T
}

// Open reads the trailer and the root of the index of a file of this size. Closing r is left to the caller.
func Open(r io.ReaderAt, size int64) (*Reader, error) {
	if size < trailerSize {
		return nil, damaged("its %d bytes are too few for a trailer", size)
	}
	reader := &Reader{file: r, tailAt: size}
	tail := extent{max(0, size-tailSize), int(min(size, tailSize))}
	data, err := reader.read(nil, tail)
	if err != nil {
		return nil, err
	}
	reader.tail, reader.tailAt = data, tail.offset
	if reader.trailer, err = parseTrailer(data[len(data)-trailerSize:]); err != nil {
		return nil, err
	}
	reader.codec = codecs[reader.trailer[fieldCodec]]
	start, end := reader.trailer[fieldRootOffset], size-trailerSize
	if start < 0 || start > end || end-start > maxOpenSize {
		return nil, damaged("the trailer puts the root index at byte %d of %d", start, size)
	}
	if data, err = reader.read(nil, extent{start, int(end - start)}); err != nil {
		return nil, err
	}
	if err := reader.load(&input{data: data}); err != nil {
		return nil, err
	}
	return reader, nil
}

// load takes in the blocks between the data and the trailer.
func (r *Reader) load(in *input) error {
	start := r.trailer[fieldRootOffset]
	next := func(k kind) ([]byte, error) {
		offset := start + int64(in.at)
		if k == fileInfo && offset != r.trailer[fieldInfoOffset] {
			return nil, damaged("the file info is not where the trailer puts it")
		}
		return r.codec.unpack(nil, in.take(blockSize(in.data[in.at:])), k, offset)
	}
	var payloads [3][]byte
	for i, k := range [...]kind{rootIndex, rootIndex, fileInfo} {
		var err error
		if payloads[i], err = next(k); err != nil {
			return err
		}
	}
	facts, err := parseInfo(payloads[2])
	if err != nil {
		return err
	}
	if sum := facts[infoTrailerSum]; sum != nil && !bytes.Equal(sum, trailerSum(r.tail[len(r.tail)-trailerSize:])) {
		return damaged("the trailer fails its checksum")
	}
	if err := r.loadRoot(payloads[0], facts[infoLastKey]); err != nil {
		return err
	}
	if r.layout, err = facts.layout(); err != nil || string(facts[infoBloomType]) != "ROW" {
		return err
	}
	payload, err := next(bloomIndex)
	if err == nil {
		r.bloom, err = parseBloom(payload, start)
	}
	return err
}

func (r *Reader) loadRoot(payload, lastKey []byte) error {
	in := input{data: payload}
	r.root = parseRoot(&in, r.trailer[fieldRootEntries])
	levels := r.trailer[fieldIndexLevels]
	if levels > 1 {
		in.take(midKeySize)
	}
	var hasCells bool
	r.lastRow, hasCells = rowOf(lastKey)
	if in.short || in.left() > 0 || levels < 1 || levels > maxIndexLevels || hasCells != (len(r.root) > 0) ||
		!r.root.cutKeys() || !r.root.inOrder(r.trailer[fieldRootOffset]) {
		return damaged("the root index does not match the trailer")
	}
	return nil
}

func (i info) layout() (layout, error) {
	encoding := string(i[infoEncoding])
	l := layout{
		encoded:  encoding == fastDiffName,
		tags:     i[infoMaxTags] != nil,
		sequence: bytes.Equal(i[infoVersion], []byte{0, 0, 0, 1}),
	}
	if !l.encoded && encoding != "" && encoding != "NONE" {
		return l, fmt.Errorf("%w: the HFile is encoded as %.40q, not as NONE or FAST_DIFF", errors.ErrUnsupported, encoding)
	}
	if l.encoded && l.tags && bytes.Equal(i[infoPackedTag], []byte{0xff}) {
		return l, fmt.Errorf("%w: the HFile has compressed tags", errors.ErrUnsupported)
	}
	return l, nil
}

// read returns a stretch of the file, in buf if it fits.
func (r *Reader) read(buf []byte, e extent) ([]byte, error) {
	buf = slices.Grow(buf[:0], e.size)[:e.size]
	if e.offset >= r.tailAt {
		copy(buf, r.tail[e.offset-r.tailAt:])
		return buf, nil
	}
	n, err := r.file.ReadAt(buf, e.offset)
	switch {
	case n == len(buf):
		return buf, nil
	case errors.Is(err, io.EOF):
		return nil, damaged("it ends at byte %d, before its size", e.offset+int64(n))
	}
	return nil, err
}

func (r *Reader) readBlock(e extent, k kind) ([]byte, error) {
	block, err := r.read(nil, e)
	if err != nil {
		return nil, err
	}
	return r.codec.unpack(nil, block, k, e.offset)
}

// readIndex reads a leaf or an intermediate block.
func (r *Reader) readIndex(e extent, k kind) (index, error) {
	if kept := r.leaf.Load(); kept != nil && kept.from == e && k == leafIndex {
		return kept.value, nil
	}
	payload, err := r.readBlock(e, k)
	if err != nil {
		return nil, err
	}
	in := input{data: payload}
	x := parseInner(&in)
	if in.short || len(x) == 0 || !x.cutKeys() || !x.inOrder(e.offset) {
		return nil, damaged("the index block at byte %d is malformed", e.offset)
	}
	if k == leafIndex {
		r.leaf.Store(&loaded[index]{e, x})
	}
	return x, nil
}

// Codec returns the file's compression.
func (r *Reader) Codec() Codec { return r.codec }

// FirstRow returns the first row key, or nil if the file has no cells.
func (r *Reader) FirstRow() []byte {
	if len(r.root) == 0 {
		return nil
	}
	return bytes.Clone(r.root[0].key)
}

// LastRow returns the last row key, or nil if the file has no cells.
func (r *Reader) LastRow() []byte { return bytes.Clone(r.lastRow) }

// blockPool holds the batches in which Get decodes blocks.
var blockPool = sync.Pool{New: func() any { return new(cell.Batch) }}

// Get replaces the contents of b with the cells of one row. For a row that the file lacks, the Bloom
// filter nearly always spares it the data blocks.
func (r *Reader) Get(row []byte, b *cell.Batch) error {
	b.Reset()
	if possible, err := r.mayHold(row); !possible {
		return err
	}
	scanner := r.Scan(row, successor(row))
	defer scanner.Close()
	block := blockPool.Get().(*cell.Batch)
	defer blockPool.Put(block)
	for {
		if err := scanner.Read(block); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if int64(len(b.Data)) > maxRowSize {
			return fmt.Errorf("row %.200q has more than %d bytes; scan it instead", row, int64(maxRowSize))
		}
		for i := range block.Len() {
			b.Add(block.Cell(i))
		}
	}
}

func (r *Reader) mayHold(row []byte) (bool, error) {
	if len(r.bloom.chunks) == 0 {
		return true, nil
	}
	e, ok := r.bloom.chunkFor(row)
	if !ok {
		return false, nil
	}
	kept := r.chunk.Load()
	if kept == nil || kept.from != e {
		chunk, err := r.readBlock(e, bloomChunk)
		if err != nil {
			return false, err
		}
		if len(chunk) == 0 || len(chunk) > maxOpenSize {
			return false, damaged("the Bloom chunk at byte %d has %d bytes", e.offset, len(chunk))
		}
		kept = &loaded[[]byte]{e, chunk}
		r.chunk.Store(kept)
	}
	return r.bloom.passes(kept.value, row), nil
}
