package hfile

import (
	"bytes"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
)

// Codec is the compression of a file's blocks.
type Codec string

// The codecs that every HBase since 2.5 reads with no native library.
const (
	None   Codec = "none"
	Snappy Codec = "snappy"
	Gzip   Codec = "gzip"
)

// codecs lists them by their number in the trailer.
var codecs = [...]Codec{1: Gzip, 2: None, 3: Snappy}

const (
	// snappyChunk is the most input in one chunk. Hadoop's decoder has a buffer of twice this size.
	snappyChunk = 128 << 10
	// No input is more than this many times as long as its compressed form.
	snappyRatio, gzipRatio = 22, 1032
)

// compressor compresses the payloads of one file.
type compressor struct {
	codec Codec
	gzip  *gzip.Writer
}

func (c *compressor) append(dst, raw []byte) []byte {
	switch c.codec {
	case Snappy:
		return appendSnappy(dst, raw)
	case Gzip:
		out := bytes.NewBuffer(dst)
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(out)
		}
		c.gzip.Reset(out)
		_, _ = c.gzip.Write(raw) // a buffer takes every write
		_ = c.gzip.Close()
		return out.Bytes()
	default:
		return append(dst, raw...)
	}
}

// appendSnappy writes Hadoop's framing: the raw length, then chunks that each follow their own length.
func appendSnappy(dst, raw []byte) []byte {
	dst = be.AppendUint32(dst, uint32(len(raw)))
	for chunk := range slices.Chunk(raw, snappyChunk) {
		room := s2.MaxEncodedLen(len(chunk))
		at := len(dst) + 4
		dst = slices.Grow(dst, 4+room)
		size := len(s2.EncodeSnappy(dst[at:at+room], chunk))
		dst = be.AppendUint32(dst, uint32(size))[:at+size]
	}
	return dst
}

// expand returns the size bytes that stored stands for, in buf if they fit, or false if it cannot.
func (c Codec) expand(buf, stored []byte, size int) ([]byte, bool) {
	switch {
	case size < 0:
		return nil, false
	case c == None && size == len(stored):
		return append(buf[:0], stored...), true
	case c == Snappy && size/snappyRatio <= len(stored):
		buf = slices.Grow(buf[:0], size)[:size]
		return buf, expandSnappy(buf, stored)
	case c == Gzip && size/gzipRatio <= len(stored):
		in, err := gzip.NewReader(bytes.NewReader(stored))
		if err != nil {
			return nil, false
		}
		out := bytes.NewBuffer(buf[:0])
		n, err := out.ReadFrom(io.LimitReader(in, int64(size)+1))
		return out.Bytes(), err == nil && n == int64(size)
	}
	return nil, false
}

// expandSnappy fills raw. Hadoop may cut a payload into several frames.
func expandSnappy(raw, stored []byte) bool {
	in := input{data: stored}
	for in.left() > 0 {
		frame := in.int32()
		if frame < 0 || frame > len(raw) {
			return false
		}
		for frame > 0 {
			chunk := in.take(in.int32())
			n, err := s2.DecodedLen(chunk)
			if err != nil || n > frame {
				return false
			}
			if _, err := s2.Decode(raw[:n], chunk); err != nil {
				return false
			}
			raw, frame = raw[n:], frame-n
		}
	}
	return len(raw) == 0 && !in.short
}
