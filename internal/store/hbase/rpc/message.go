package rpc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The field numbers in this package are those of
// hbase-protocol-shaded in HBase's source; each use names the message that it builds or reads.
type message []byte

func (m message) withInt(n protowire.Number, v int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, n, protowire.VarintType), uint64(v))
}

func (m message) withBool(n protowire.Number, v bool) message {
	return m.withInt(n, int64(protowire.EncodeBool(v)))
}

func (m message) with(n protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, n, protowire.BytesType), v)
}

func (m message) withText(n protowire.Number, v string) message {
	return protowire.AppendString(protowire.AppendTag(m, n, protowire.BytesType), v)
}

// field is a field's value: a number, or bytes that may be a message.
type field struct {
	number int64
	bytes  message
}

// cut splits off the first field. It is not ok at the end of m, or where m is malformed.
func (m message) cut() (n protowire.Number, f field, rest message, ok bool) {
	n, kind, size := protowire.ConsumeTag(m)
	if size < 0 {
		return 0, f, m, false
	}
	value := m[size:]
	switch kind {
	case protowire.VarintType:
		v, length := protowire.ConsumeVarint(value)
		f.number, size = int64(v), length
	case protowire.Fixed32Type:
		v, length := protowire.ConsumeFixed32(value)
		f.number, size = int64(v), length
	case protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(value)
	default:
		size = protowire.ConsumeFieldValue(n, kind, value)
	}
	if size < 0 {
		return 0, f, m, false
	}
	return n, f, value[size:], true
}

// valid reports whether m is a sequence of whole fields.
func (m message) valid() bool {
	for ok := true; ok; {
		_, _, m, ok = m.cut()
	}
	return len(m) == 0
}

// each yields the values of a repeated field.
func (m message) each(want protowire.Number) iter.Seq[field] {
	return func(yield func(field) bool) {
		for n, f, rest, ok := m.cut(); ok; n, f, rest, ok = rest.cut() {
			if n == want && !yield(f) {
				return
			}
		}
	}
}

func (m message) find(n protowire.Number) (field, bool) {
	for f := range m.each(n) {
		return f, true
	}
	return field{}, false
}

func (m message) has(n protowire.Number) bool {
	_, ok := m.find(n)
	return ok
}

func (m message) int(n protowire.Number) int64 {
	f, _ := m.find(n)
	return f.number
}

func (m message) bool(n protowire.Number) bool { return m.int(n) != 0 }

func (m message) bytes(n protowire.Number) message {
	f, _ := m.find(n)
	return f.bytes
}

func (m message) text(n protowire.Number) string { return string(m.bytes(n)) }
