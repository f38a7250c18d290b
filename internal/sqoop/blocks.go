package sqoop

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/rowfold/rowfold/internal/format/codec"
)

// hadoopBlocks compresses in Hadoop's framing: each block follows its sizes before and after.
type hadoopBlocks struct {
	w        io.Writer
	compress func([]byte) []byte
	frame    []byte
}

func (h *hadoopBlocks) Write(data []byte) (int, error) {
	const most = 128 << 10 // Hadoop reads into a buffer of twice this
	for block := range slices.Chunk(data, most) {
		packed := h.compress(block)
		h.frame = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(h.frame[:0], uint32(len(block))), uint32(len(packed)))
		h.frame = append(h.frame, packed...)
		if _, err := h.w.Write(h.frame); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func lz4Compressor() func([]byte) []byte {
	var c lz4.Compressor
	var out []byte
	return func(block []byte) []byte {
		out = resize(out, lz4.CompressBlockBound(len(block)))
		n, _ := c.CompressBlock(block, out) // it cannot fail with that much room
		return out[:n]
	}
}

func resize(buffer []byte, n int) []byte { return slices.Grow(buffer[:0], n)[:n] }

// blockReader reads Hadoop's framing: the size of a block, and then its compressed pieces, each behind its size.
type blockReader struct {
	r io.Reader
	// expand decompresses a piece, or fails if dst is too short.
	expand         func(src, dst []byte) (int, error)
	left           int // of the block
	stored, buffer []byte
	ready          []byte
}

var errDamagedBlock = errors.New("the compressed data is damaged, cut short, or not in Hadoop's blocks")

func (s *blockReader) Read(p []byte) (int, error) {
	for len(s.ready) == 0 {
		var size uint32
		err := binary.Read(s.r, binary.BigEndian, &size)
		if s.left == 0 {
			if s.left = int(size); err != nil {
				return 0, err
			}
			continue
		}
		if err != nil || size > codec.MaxRecord {
			return 0, errDamagedBlock
		}
		s.stored = resize(s.stored, int(size))
		if _, err := io.ReadFull(s.r, s.stored); err != nil {
			return 0, errDamagedBlock
		}
		s.buffer = resize(s.buffer, min(s.left, codec.MaxRecord))
		n, err := s.expand(s.stored, s.buffer)
		if err != nil {
			return 0, errDamagedBlock
		}
		s.ready, s.left = s.buffer[:n], s.left-n
	}
	n := copy(p, s.ready)
	s.ready = s.ready[n:]
	return n, nil
}

func expandSnappy(src, dst []byte) (int, error) {
	if n, err := s2.DecodedLen(src); err != nil || n > len(dst) {
		return 0, errDamagedBlock
	}
	plain, err := s2.Decode(dst, src)
	return len(plain), err
}
