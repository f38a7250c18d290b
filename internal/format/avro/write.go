package avro

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"io"
	"unicode/utf8"

	"github.com/rowfold/rowfold/internal/format/codec"
	"github.com/rowfold/rowfold/internal/format/typed"
	"github.com/rowfold/rowfold/internal/row"
	"github.com/rowfold/rowfold/schema"
)

// Create writes a container file with a block for each batch. The default compression is Snappy.
func Create(w io.Writer, t *schema.Table, compression codec.Compression) (codec.Sink, error) {
	text, err := schemaOf(t)
	if err != nil {
		return nil, err
	}
	compression = cmp.Or(compression, codec.Snappy)
	name := string(compression)
	switch compression {
	case codec.None:
		name = "null"
	case codec.Gzip:
		name, compression = "deflate", codec.Deflate
	case codec.Zstd:
		name = "zstandard"
	default:
	}
	var marker [markerSize]byte
	_, _ = rand.Read(marker[:]) // it never fails
	header := binary.AppendVarint([]byte(Magic), 2)
	for _, s := range []string{schemaKey, string(text), codecKey, name} {
		header = appendBytes(header, []byte(s))
	}
	header = append(append(header, 0), marker[:]...)

	types := make([]typed.Type, len(t.Columns))
	for i, c := range t.Columns {
		types[i] = storedType(c.Type)
	}
	return codec.Blocks(w, header, func() codec.AppendFunc {
		var block []byte
		compress := compression.Compressor()
		return func(dst []byte, b *row.Batch) (_ []byte, err error) {
			if block, err = appendRows(block[:0], b, t.Columns, types); err != nil {
				return nil, err
			}
			data := compress(block)
			if compression == codec.Snappy {
				data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(block))
			}
			return append(appendBytes(binary.AppendVarint(dst, int64(b.Len())), data), marker[:]...), nil
		}
	}), nil
}

func appendRows(dst []byte, b *row.Batch, columns []schema.Column, types []typed.Type) ([]byte, error) {
	for i := range b.Len() {
		rest := b.Row(i)
		for c := range types {
			var value []byte
			ok := columns[c].Nullable
			if value, rest = rest.Cut(); value == nil {
				dst = append(dst, 0)
			} else {
				if ok {
					dst = append(dst, 2) // the second branch of the union
				}
				dst, ok = appendValue(dst, &types[c], value)
			}
			if !ok {
				return nil, &codec.ValueError{Row: b.Row(i), Column: c}
			}
		}
	}
	return dst, nil
}

func appendValue(dst []byte, t *typed.Type, value []byte) (_ []byte, ok bool) {
	switch t.Storage {
	case typed.String, typed.Bytes:
		return appendBytes(dst, value), t.Storage == typed.Bytes || utf8.Valid(value)
	case typed.Bool:
		return typed.AppendBool(dst, value)
	case typed.Float32, typed.Float64:
		return t.AppendFloat(dst, value)
	case typed.Int128:
		number, ok := t.ParseWide(value)
		return appendBytes(dst, typed.Shorten(number[:])), ok
	default:
		n, ok := t.ParseInt(value)
		return binary.AppendVarint(dst, n), ok
	}
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}
