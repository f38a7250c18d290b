package hfile

import (
	"hash/crc32"
	"io"
	"slices"
)

// A block is a header, a payload, and a checksum for each piece of those two. The header is:
//
//	kind:8, bytes after the header:4, payload before compression:4, previous block of the kind:8,
//	checksum type:1, bytes in a piece:4, bytes before the checksums:4
const (
	kindSize      = 8
	headerSize    = 33
	checksumPiece = 16 << 10

	checksumCRC32  = 1
	checksumCRC32C = 2
)

// kind is the magic that starts a block.
type kind string

const (
	plainData         kind = "DATABLK*"
	encodedData       kind = "DATABLKE"
	leafIndex         kind = "IDXLEAF2"
	intermediateIndex kind = "IDXINTE2"
	rootIndex         kind = "IDXROOT2"
	fileInfo          kind = "FILEINF2"
	bloomChunk        kind = "BLMFBLK2"
	bloomIndex        kind = "BLMFMET2"
)

// extent is where a whole block lies in its file.
type extent struct {
	offset int64
	size   int
}

func (e extent) end() int64 { return e.offset + int64(e.size) }

// writeSize is how much a blockWriter gathers for one write.
const writeSize = 512 << 10

// blockWriter frames, compresses and writes blocks. Its first error stays, and stops all writing.
type blockWriter struct {
	compressor
	w        io.Writer
	err      error
	pending  []byte
	flushed  int64
	rawBytes int64 // of headers and payloads
	previous map[kind]int64
}

func (w *blockWriter) offset() int64 { return w.flushed + int64(len(w.pending)) }

func (w *blockWriter) write(k kind, payload []byte) extent {
	offset, start := w.offset(), len(w.pending)
	previous, ok := w.previous[k]
	if !ok {
		previous = -1
	}
	w.previous[k] = offset
	w.rawBytes += int64(headerSize + len(payload))

	w.pending = w.append(append(w.pending, make([]byte, headerSize)...), payload)
	block := w.pending[start:]
	pieces := (len(block) + checksumPiece - 1) / checksumPiece
	header := append(block[:0], k...)
	header = be.AppendUint32(header, uint32(len(block)-headerSize+4*pieces))
	header = be.AppendUint32(header, uint32(len(payload)))
	header = be.AppendUint64(header, uint64(previous))
	header = be.AppendUint32(append(header, checksumCRC32C), checksumPiece)
	be.PutUint32(block[len(header):], uint32(len(block)))
	for piece := range slices.Chunk(block, checksumPiece) {
		w.pending = be.AppendUint32(w.pending, checksum(checksumCRC32C, piece))
	}
	if len(w.pending) >= writeSize {
		w.flush()
	}
	return extent{offset, len(block) + 4*pieces}
}

func (w *blockWriter) flush() {
	if w.err == nil {
		_, w.err = w.w.Write(w.pending)
	}
	w.flushed, w.pending = w.offset(), w.pending[:0]
}

func checksum(method byte, piece []byte) uint32 {
	switch method {
	case checksumCRC32C:
		return crc32.Checksum(piece, crc32.MakeTable(crc32.Castagnoli))
	case checksumCRC32:
		return crc32.ChecksumIEEE(piece)
	default:
		return 0 // HBase leaves the checksums' place empty
	}
}

// blockSize returns the size of the whole block that data starts with, going by its header.
func blockSize(data []byte) int {
	in := input{data: data}
	in.take(kindSize)
	return headerSize + in.int32()
}

// checkBlock holds a whole block against its header and checksums. It returns the payload as it is
// stored, and its size before compression. The offset is for messages.
func checkBlock(block []byte, offset int64) (stored []byte, size int, err error) {
	in := input{data: block}
	in.take(kindSize)
	rest, size, _ := in.int32(), in.int32(), in.int64()
	method, pieceSize, checked := in.byte(), in.int32(), in.int32()
	if in.short || rest != in.left() || method > checksumCRC32C || pieceSize <= 0 ||
		checked < headerSize || len(block)-checked != 4*((checked-1)/pieceSize+1) {
		return nil, 0, damaged("no valid block header at byte %d", offset)
	}
	sums := block[checked:]
	for piece := range slices.Chunk(block[:checked], pieceSize) {
		if be.Uint32(sums) != checksum(method, piece) {
			return nil, 0, damaged("the block at byte %d fails its checksum", offset)
		}
		sums = sums[4:]
	}
	return block[headerSize:checked], size, nil
}

// unpack checks a whole block and returns its payload, in buf if it fits.
func (c Codec) unpack(buf, block []byte, k kind, offset int64) ([]byte, error) {
	stored, size, err := checkBlock(block, offset)
	if err != nil {
		return nil, err
	}
	if found := block[:kindSize]; kind(found) != k {
		return nil, damaged("the block at byte %d is %q, not %q", offset, found, k)
	}
	payload, ok := c.expand(buf, stored, size)
	if !ok {
		return nil, damaged("the block at byte %d does not decompress (codec %s)", offset, c)
	}
	return payload, nil
}
