package hfile

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// input reads fields from bytes that may be damaged. Past the end it sets short and returns zeros, so
// a parser checks once, after its last field.
type input struct {
	data  []byte
	at    int
	short bool
}

func (in *input) left() int { return len(in.data) - in.at }

func (in *input) take(n int) []byte {
	if n < 0 || n > in.left() {
		in.short, in.at = true, len(in.data)
		return nil
	}
	in.at += n
	return in.data[in.at-n : in.at]
}

// number reads a big-endian integer of n bytes.
func (in *input) number(n int) (v uint64) {
	for _, b := range in.take(n) {
		v = v<<8 | uint64(b)
	}
	return v
}

func (in *input) byte() byte   { return byte(in.number(1)) }
func (in *input) uint16() int  { return int(in.number(2)) }
func (in *input) int32() int   { return int(int32(in.number(4))) }
func (in *input) int64() int64 { return int64(in.number(8)) }

// varint reads a length in protobuf's form.
func (in *input) varint() int {
	v, n := binary.Uvarint(in.data[in.at:])
	if n <= 0 || v > math.MaxInt32 {
		in.take(-1)
		return 0
	}
	in.at += n
	return int(v)
}

// vint reads an integer in Hadoop's form: one byte, or a byte for sign and size and then the bytes.
func (in *input) vint() int64 {
	switch first := int(int8(in.byte())); {
	case first >= -112:
		return int64(first)
	case first >= -120:
		return int64(in.number(-112 - first))
	default:
		return ^int64(in.number(-120 - first))
	}
}

// appendVint writes a length in Hadoop's form.
func appendVint(dst []byte, v int) []byte {
	if v <= math.MaxInt8 {
		return append(dst, byte(v))
	}
	size := (bits.Len(uint(v)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for size > 0 {
		size--
		dst = append(dst, byte(v>>(8*size)))
	}
	return dst
}
