package codec

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// Compression names a way to compress what is written.
type Compression string

// The compressions. In Avro, Gzip stands for Deflate.
const (
	None    Compression = "none"
	Snappy  Compression = "snappy"
	Gzip    Compression = "gzip"
	Zstd    Compression = "zstd"
	Deflate Compression = "deflate"
)

// Compressor returns a function, for one goroutine, that compresses a block by itself. What the
// function returns is valid until it is called again.
func (c Compression) Compressor() func(block []byte) []byte {
	var out []byte
	switch c {
	case Snappy:
		return func(block []byte) []byte {
			out = s2.EncodeSnappy(out[:cap(out)], block)
			return out
		}
	case Zstd:
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // the options are valid
		return func(block []byte) []byte {
			out = w.EncodeAll(block, out[:0])
			return out
		}
	case Gzip:
		return streamCompressor(gzip.NewWriter(nil))
	case Deflate:
		w, _ := flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
		return streamCompressor(w)
	default:
		return func(block []byte) []byte { return block }
	}
}

func streamCompressor(w interface {
	io.WriteCloser
	Reset(io.Writer)
},
) func([]byte) []byte {
	var out bytes.Buffer
	return func(block []byte) []byte {
		out.Reset()
		w.Reset(&out)
		_, _ = w.Write(block) // a buffer takes everything
		_ = w.Close()
		return out.Bytes()
	}
}
