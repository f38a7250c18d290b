package hfile

import "bytes"

const (
	bloomVersion = 3
	bloomMurmur  = 1
	// With these, fewer than one absent row in a hundred passes the filter.
	bloomBitsPerRow = 10
	bloomProbes     = 7
	// bloomChunkRows fill a chunk of 32 KiB, which is what a one-row read loads.
	bloomChunkRows = 32 << 10 * 8 / bloomBitsPerRow
	// maxBloomProbes is more than any error rate calls for.
	maxBloomProbes = 256
)

// murmur is MurmurHash2 as HBase has it: the bytes after the last whole word are signed.
func murmur(data []byte, seed uint32) uint32 {
	const m = 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := le.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		for i, b := range data {
			h ^= uint32(int8(b)) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// rowHash is the two hashes from which a row's bits follow.
type rowHash struct{ first, step uint32 }

func hashRow(row []byte) rowHash {
	first := murmur(row, 0)
	return rowHash{first, murmur(row, first)}
}

// bit returns the byte and mask of one of the row's bits, in a chunk of this many bytes.
func (h rowHash) bit(probe, size int) (at uint32, mask byte) {
	sum := int32(h.first + uint32(probe)*h.step)
	bit := uint32((sum^sum>>31)-sum>>31) % uint32(8*size) // of the absolute value
	return bit / 8, 1 << (bit % 8)
}

// bloomWriter builds the row Bloom filter, a chunk at a time.
type bloomWriter struct {
	blocks      *blockWriter
	chunkRows   int
	firstRow    []byte // of the open chunk
	open        []rowHash
	chunks      index
	rows, bytes int64
}

// add takes each row once.
func (w *bloomWriter) add(row []byte) {
	if len(w.open) == 0 {
		w.firstRow = bytes.Clone(row)
	}
	w.open = append(w.open, hashRow(row))
}

func (w *bloomWriter) full() bool { return len(w.open) >= w.chunkRows }

// flush writes the open chunk, at the size that its rows need.
func (w *bloomWriter) flush() {
	if len(w.open) == 0 {
		return
	}
	chunk := make([]byte, (len(w.open)*bloomBitsPerRow+63)/64*8)
	for _, h := range w.open {
		for probe := range bloomProbes {
			at, mask := h.bit(probe, len(chunk))
			chunk[at] |= mask
		}
	}
	w.chunks = append(w.chunks, entry{w.blocks.write(bloomChunk, chunk), w.firstRow})
	w.rows, w.bytes, w.open = w.rows+int64(len(w.open)), w.bytes+int64(len(chunk)), w.open[:0]
}

func (w *bloomWriter) writeIndex() {
	out := be.AppendUint64(be.AppendUint32(nil, bloomVersion), uint64(w.bytes))
	out = be.AppendUint32(be.AppendUint32(out, bloomProbes), bloomMurmur)
	out = be.AppendUint64(be.AppendUint64(out, uint64(w.rows)), uint64(w.bytes*8/bloomBitsPerRow))
	out = append(be.AppendUint32(out, uint32(len(w.chunks))), 0) // rows need no comparator, so it has no name
	w.blocks.write(bloomIndex, w.chunks.appendRoot(out))
}

// bloom is a file's row Bloom filter. It has no chunks if the file has no filter that we can use.
type bloom struct {
	probes int
	chunks index
}

func parseBloom(payload []byte, limit int64) (bloom, error) {
	in := input{data: payload}
	version, _, probes, hash := in.int32(), in.int64(), in.int32(), in.int32()
	if version != bloomVersion || hash != bloomMurmur {
		return bloom{}, nil
	}
	_, _, count := in.int64(), in.int64(), in.int32()
	in.take(int(in.vint()))
	chunks := parseRoot(&in, int64(count))
	if in.short || probes < 1 || probes > maxBloomProbes || !chunks.inOrder(limit) {
		return bloom{}, damaged("the Bloom filter's index is malformed")
	}
	return bloom{probes, chunks}, nil
}

// chunkFor returns the chunk that would hold a row, or false if the row is before them all.
func (b bloom) chunkFor(row []byte) (extent, bool) {
	n := b.chunks.before(successor(row))
	if n == 0 {
		return extent{}, false
	}
	return b.chunks[n-1].extent, true
}

func (b bloom) passes(chunk, row []byte) bool {
	h := hashRow(row)
	for probe := range b.probes {
		if at, mask := h.bit(probe, len(chunk)); chunk[at]&mask == 0 {
			return false
		}
	}
	return true
}

// successor returns the first row key after this one.
func successor(row []byte) []byte { return append(row[:len(row):len(row)], 0) }
